#include "culprit/words.hpp"

#include <array>
#include <cstddef>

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

}  // namespace culprit
