#include "culprit/words.hpp"

#include <array>
#include <cstddef>

#include "culprit/history.hpp"

namespace culprit {

std::string_view to_string(Failure failure) {
  constexpr std::array words = {"none",       "unknown",    "watchdog_timeout", "heartbeat_stall",
                                "rank_crash", "comm_error", "init_timeout",     "hang",
                                "cancelled"};
  return words.at(static_cast<std::size_t>(failure));
}

std::string_view to_string(Cause cause) {
  constexpr std::array words = {"none",      "unknown",       "host_stall",    "early_exit", "collective_mismatch",
                                "deadlock",  "exception",     "out_of_memory", "killed",     "gpu_stall",
                                "gpu_fault", "process_stall", "straggler",     "fabric"};
  return words.at(static_cast<std::size_t>(cause));
}

std::string_view to_string(Confidence confidence) {
  constexpr std::array words = {"low", "medium", "high"};
  return words.at(static_cast<std::size_t>(confidence));
}

std::string_view to_string(Fate fate) {
  constexpr std::array words = {"unknown", "waiting", "idle", "running", "late",
                                "frozen",  "silent",  "left", "failed",  "stopped"};
  return words.at(static_cast<std::size_t>(fate));
}

std::string_view to_string(Action action) {
  constexpr std::array words = {"none", "collect_more", "restart", "fix_job", "check_fabric", "drain_host"};
  return words.at(static_cast<std::size_t>(action));
}

std::string_view to_string(Retry retry) {
  constexpr std::array words = {"unknown", "yes", "no"};
  return words.at(static_cast<std::size_t>(retry));
}

std::string_view to_string(Slowness slowness) {
  constexpr std::array words = {"host", "gpu"};
  return words.at(static_cast<std::size_t>(slowness));
}

std::string_view to_string(Circumstance circumstance) {
  constexpr std::array words = {"uneven_data", "rank_0_work", "checkpoint", "full_disk", "late_start", "branch"};
  return words.at(static_cast<std::size_t>(circumstance));
}

std::string_view to_string(Scheduler scheduler) {
  constexpr std::array words = {"unknown", "slurm", "kubernetes"};
  return words.at(static_cast<std::size_t>(scheduler));
}

std::string_view to_string(Recurrence::Kind kind) {
  constexpr std::array words = {"node", "gpu", "rank", "fingerprint"};
  return words.at(static_cast<std::size_t>(kind));
}

std::string_view to_string(Lead::Kind kind) {
  constexpr std::array words = {"last_activity", "barrier",        "first_collective",
                                "odd_line",      "stuck_watchdog", "call_site"};
  return words.at(static_cast<std::size_t>(kind));
}

std::string_view to_string(Moment::Writer writer) {
  constexpr std::array words = {"rank", "launcher", "host"};
  return words.at(static_cast<std::size_t>(writer));
}

std::string_view to_string(Question question) {
  constexpr std::array words = {"culprit", "failure", "cause"};
  return words.at(static_cast<std::size_t>(question));
}

std::string_view to_string(Decision::Outcome outcome) {
  constexpr std::array words = {"declined", "outranked", "chosen"};
  return words.at(static_cast<std::size_t>(outcome));
}

std::string_view to_string(RoundPart::State state) {
  constexpr std::array words = {"completed", "started", "scheduled", "not_issued", "unknown"};
  return words.at(static_cast<std::size_t>(state));
}

}  // namespace culprit
