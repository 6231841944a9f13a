// The collective-event model. Logs and dumps both fill it, so a rule is written once.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/rank.hpp"
#include "model/time.hpp"

namespace culprit {

/// Indexes into the groups and calls of whatever holds the operation: a Dump at first, then the Job.
using GroupId = std::uint32_t;
using CallId = std::uint32_t;

/// What a rank asked the library to do.
struct Call {
  std::string name;  ///< As canonical_name() gives it; empty where unknown.
  std::optional<std::int64_t> input_elements;
  std::string dtype;
  std::string site;   ///< The innermost frame of the user's code: "train.py:88 train_step".
  std::string stack;  ///< Every frame, a line each, where that was asked for.
  std::string shape;  ///< "[48, 17]", for one input of several dimensions.

  auto operator<=>(const Call&) const = default;
};

/// One spelling for a dump's "nccl:_all_gather_base" and a log's "_ALLGATHER_BASE": "all_gather".
std::string canonical_name(std::string_view printed);

/// Whether one member can finish while another has not even begun, as the root of a broadcast does.
bool can_finish_alone(std::string_view name);

/// The call with only what all members must agree on. NCCL runs a barrier as an all_reduce of one element.
Call as_the_library_sees(const Call& call);

/// "train.py:88 train_step".
std::string format_site(std::string_view file, std::int64_t line, std::string_view function);

/// Whether a frame belongs to PyTorch, Python itself or a native library, and so says nothing about the job.
bool is_library_frame(std::string_view file);

enum class OperationKind : std::uint8_t {
  collective,
  send,
  receive,
  batch,  ///< Sends and receives issued together, where the members are not known.
};

enum class OperationState : std::uint8_t {
  scheduled,  ///< Not finished. Without timing, a kernel that is running and blocked reads so too.
  started,
  completed,
};

struct Operation {
  GroupId group = 0;
  CallId call = 0;
  std::optional<std::int64_t> seq;  ///< For a collective, the number that all members share.
  std::optional<EpochTime> created;
  std::optional<EpochTime> completed;  ///< When the CPU noticed.
  std::optional<GpuTime> duration;     ///< With the recorder's timing on. Most of it can be the wait for the others.
  std::optional<Rank> peer;
  std::optional<std::uint32_t> pair_index;  ///< The k-th send pairs with the k-th receive; unknown once the ring wraps.
  std::optional<std::uint32_t> report;      ///< The rank's report that tells of its timeout or error.
  OperationKind kind = OperationKind::collective;
  OperationState state = OperationState::scheduled;
  bool timed_out = false;
  bool ordered = false;          ///< It comes from a dump, so its place among the rank's operations is known.
  bool overtaken = false;        ///< Unfinished, though a later operation of this rank has finished.
  bool continues_batch = false;  ///< It was issued together with the operation before it.

  bool finished() const { return state == OperationState::completed; }
  bool is_collective() const { return kind == OperationKind::collective; }
};

/// Sequence numbers of one rank in one group. 0 means none yet.
struct Counters {
  std::int64_t enqueued = 0;
  std::int64_t completed = 0;

  bool operator==(const Counters&) const = default;
};

/// Nothing where either number is garbage, as PyTorch 2.3 prints before the first operation finishes.
std::optional<Counters> make_counters(std::optional<std::int64_t> enqueued, std::optional<std::int64_t> completed);

/// An upper bound on any real sequence number, and on any timeout in milliseconds.
constexpr std::int64_t largest_count = std::int64_t{1} << 40U;

/// The limit on entries in one dump, and so in a digest's copy of one.
constexpr std::size_t most_entries = 500'000;

inline std::optional<std::int64_t> as_sequence_number(std::optional<std::int64_t> number) {
  return number && *number >= 0 && *number < largest_count ? number : std::nullopt;
}

inline std::optional<Duration> as_duration(std::optional<std::int64_t> milliseconds) {
  const std::optional<std::int64_t> bounded = as_sequence_number(milliseconds);
  return bounded ? std::optional(Duration(*bounded)) : std::nullopt;
}

}  // namespace culprit
