// The vocabulary of a verdict. docs/words.md defines each word; any of these enums may grow.
#pragma once

#include <cstdint>
#include <string_view>

namespace culprit {

/// What ended the job.
enum class Failure : std::uint8_t {
  none,
  unknown,
  watchdog_timeout,
  heartbeat_stall,
  rank_crash,
  comm_error,
  init_timeout,
  hang,
  cancelled,
};

/// Why it ended.
enum class Cause : std::uint8_t {
  none,
  unknown,
  host_stall,
  early_exit,
  collective_mismatch,
  deadlock,
  exception,
  out_of_memory,
  killed,
  gpu_stall,
  gpu_fault,
  process_stall,
  straggler,
  fabric,
};

enum class Confidence : std::uint8_t { low, medium, high };

/// What one rank was doing when the job ended.
enum class Fate : std::uint8_t {
  unknown,  ///< Its files are missing, or say nothing.
  waiting,  ///< It was in an operation that did not finish.
  idle,     ///< Its own record shows nothing outstanding.
  running,  ///< It was still issuing and finishing operations.
  late,     ///< It arrived after its peers had timed out.
  frozen,   ///< Its watchdog thread was stuck.
  silent,   ///< Its log is here and holds no error.
  left,     ///< It exited without an error.
  failed,   ///< It raised or died by itself.
  stopped,  ///< The launcher, or the death of a peer, ended it.
};

/// What to do next. docs/actions.md has the table that leads to it.
enum class Action : std::uint8_t { none, collect_more, restart, fix_job, check_fabric, drain_host };

/// Whether the same job, started again without the hosts to drain or exclude, should get further.
enum class Retry : std::uint8_t { unknown, yes, no };

/// Whether a straggler is slow on the CPU or on the GPU.
enum class Slowness : std::uint8_t { host, gpu };

/// A common scenario that the evidence fits. It is a hint, not proof.
enum class Circumstance : std::uint8_t { uneven_data, rank_0_work, checkpoint, full_disk, late_start, branch };

enum class Scheduler : std::uint8_t { unknown, slurm, kubernetes };

/// The word as the JSON report spells it.
std::string_view to_string(Failure failure);
std::string_view to_string(Cause cause);
std::string_view to_string(Confidence confidence);
std::string_view to_string(Fate fate);
std::string_view to_string(Action action);
std::string_view to_string(Retry retry);
std::string_view to_string(Slowness slowness);
std::string_view to_string(Circumstance circumstance);
std::string_view to_string(Scheduler scheduler);

}  // namespace culprit
