// What the hosts' own files say of this job: each event with its GPU, its rank and its place in time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/job.hpp"

namespace culprit {

struct Analysis;

struct HostSign {
  enum class Kind : std::uint8_t {
    gpu_error,      ///< The GPU's hardware or firmware failed.
    nvlink_error,   ///< Either end of the link may be at fault.
    switch_error,   ///< An NVSwitch's, which belongs to no rank.
    gpu_recovery,   ///< The driver asks for a reset of this GPU, and does not say why.
    host_recovery,  ///< It asks for a reboot, or for a reset of several GPUs, which singles out none.
    link_down,      ///< Of the network.
    program_error,  ///< The GPU refused what the job asked of it.
    blocked,        ///< A task hung in the kernel, or storage did not answer.
    reboot,
    nvlink_noise,  ///< Error counters grew.
    port_noise,
  };

  /// The first three can be the cause; the others are leads.
  enum class When : std::uint8_t {
    onset,     ///< As the job stopped.
    wait,      ///< While the job was stalled.
    span,      ///< Between two readings that lie around the failure.
    nearby,    ///< Earlier in the job, or just after it.
    unplaced,  ///< Its time or its host is not known.
  };

  Kind kind = Kind::gpu_error;
  When when = When::unplaced;
  const Host* host = nullptr;
  std::optional<Rank> rank;
  std::optional<BusId> gpu;
  std::string what;  ///< Completes "its GPU ..." or "the host ...".
  Source source;
  bool may_follow = false;       ///< A GPU also logs this when it times out on another that has died.
  bool may_be_hardware = false;  ///< A `program_error` that a failing GPU logs too.
  bool recovered = false;        ///< The link came up again.
  Duration zone_shift{};         ///< How far the kernel log's clock is taken to be ahead of the job's.
  bool zone_guessed = false;
  std::optional<LogTime> time;  ///< Of a kernel's line, on the clock of the job's logs.

  bool counts() const { return when <= When::span; }
  bool is_of_gpu() const { return kind == Kind::gpu_error || kind == Kind::nvlink_error || kind == Kind::gpu_recovery; }
  /// A GPU, an NVLink or an NVSwitch failed.
  bool is_grave() const { return kind <= Kind::host_recovery; }
  /// Whether it is worth a look even if it proves nothing.
  bool is_lead() const { return kind <= Kind::link_down || may_be_hardware; }
  bool is_direct() const { return when == When::onset && !zone_guessed; }
};

/// What is older than the job, or on a GPU that the job did not use, is left out. The surest come first.
/// The rest of `analysis` must be filled in.
std::vector<HostSign> find_host_signs(const Analysis& analysis);

}  // namespace culprit
