#pragma once

#include <optional>
#include <vector>

#include "model/job.hpp"

namespace culprit {

/// PyTorch's default timeout for NCCL.
constexpr Duration default_timeout = std::chrono::minutes(10);

struct Alarm {
  std::optional<Rank> rank;
  const Report* report = nullptr;
};

/// The errors that the job printed, and their order. Each list has a rank's first report only, the earliest first.
struct Alarms {
  std::vector<Alarm> timeouts;
  std::vector<Alarm> comm_errors;
  std::vector<Alarm> setup_timeouts;
  std::vector<Alarm> stuck_watchdogs;  ///< Without those that follow the rank's own timeout or dump signal.
  std::vector<Alarm> fatal_errors;

  bool timer_fired = false;  ///< Some timeout expired.
  bool watchdog_stuck_first = false;
  bool comm_error_first = false;
  bool settled = false;  ///< Every waiting rank had time to report its timeout before the job was ended.
  std::optional<Duration> timeout;
};

Alarms find_alarms(const Job& job);

/// The errors that announced this failure, the first one first.
const std::vector<Alarm>& alarms_of(const Alarms& alarms, Failure failure);

}  // namespace culprit
