#pragma once

#include <array>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "logs/prefix.hpp"
#include "model/event.hpp"
#include "util/cursor.hpp"

namespace culprit {

/// A line that matched, with the groups that its pattern captured.
struct Match {
  static constexpr std::size_t most_groups = 6;

  const Line* line = nullptr;
  std::array<std::string_view, most_groups + 1> groups;

  /// Counted from 1; empty where the group took no part.
  std::string_view operator[](std::size_t group) const { return groups.at(group); }
  std::optional<std::int64_t> number(std::size_t group) const { return parse_integer(groups.at(group)); }
};

enum class Frequency : std::uint8_t {
  rare,      ///< Every occurrence is found and kept.
  repeated,  ///< Every occurrence is found; a repeat from the same origin is dropped.
  routine,   ///< Healthy jobs print it all the time, so it is read only near rare lines and at a file's ends.
};

/// One message that an emitter prints. docs/messages.md says how to add one.
struct Pattern {
  std::string_view id;
  std::string_view needle;  ///< A line without this literal never reaches the regex.
  std::string_view regex;   ///< RE2, unanchored. Empty where the needle is enough.
  std::optional<Event> (*yield)(const Match&) = nullptr;
  Frequency frequency = Frequency::rare;
  std::vector<std::string_view> samples;  ///< Lines that this pattern, and no earlier one, must claim.
  std::vector<std::string_view> near_misses;
};

/// For a pattern whose event has no fields.
template <typename Kind>
std::optional<Event> yield_plain(const Match& /*match*/) {
  return Kind{};
}

/// A printed world or group size, if any job could have it.
inline std::optional<int> as_size(std::optional<std::int64_t> number) {
  return number > 0 && number <= max_world_size ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

inline std::optional<Duration> as_duration(std::optional<std::int64_t> milliseconds) {
  const std::optional<std::int64_t> bounded = as_sequence_number(milliseconds);
  return bounded ? std::optional(Duration(*bounded)) : std::nullopt;
}

/// "0, 1, 2".
inline std::vector<GroupRank> parse_group_ranks(std::string_view list) {
  std::vector<GroupRank> ranks;
  Cursor at(list);
  while (const auto rank = as_rank<GroupRank>(at.number())) {
    ranks.push_back(*rank);
    at.skip(", ");
  }
  return ranks;
}

/// The exit code, which is negative, for a signal named as "SIGKILL" or as strsignal() does.
inline std::optional<int> exit_code_of(std::string_view signal) {
  constexpr std::array<std::tuple<std::string_view, std::string_view, int>, 8> signals = {{
      {"SIGINT", "Interrupt", SIGINT},
      {"SIGILL", "Illegal instruction", SIGILL},
      {"SIGABRT", "Aborted", SIGABRT},
      {"SIGBUS", "Bus error", SIGBUS},
      {"SIGFPE", "Floating point", SIGFPE},
      {"SIGKILL", "Killed", SIGKILL},
      {"SIGSEGV", "Segmentation fault", SIGSEGV},
      {"SIGTERM", "Terminated", SIGTERM},
  }};
  for (const auto& [name, description, number] : signals) {
    if (signal == name || signal.starts_with(description)) {
      return -number;
    }
  }
  return std::nullopt;
}

// One list for each emitter, in catalog/.
std::vector<Pattern> process_group_patterns();
std::vector<Pattern> store_patterns();
std::vector<Pattern> nccl_patterns();
std::vector<Pattern> gloo_patterns();
std::vector<Pattern> ras_patterns();
std::vector<Pattern> torchrun_patterns();
std::vector<Pattern> launcher_patterns();
std::vector<Pattern> scheduler_patterns();
std::vector<Pattern> pytest_patterns();
std::vector<Pattern> runtime_patterns();
std::vector<Pattern> application_patterns();

}  // namespace culprit
