// What one log shows, by itself, of the errors that the job outlived. survival.cpp compares the logs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/attributed_log.hpp"

namespace culprit {

// The step in which a rank dies can still be printed, so it takes two to show that the job went on.
constexpr std::uint32_t steps_that_prove = 2;
// More timestamped step lines than a dying job is likely to flush from its buffer.
constexpr std::uint32_t dated_steps_beyond_a_flush = 10;

/// The training that follows a line in its file, up to the next alarm or the next ending that a launcher reports.
struct Training {
  std::uint32_t steps_by_end = 0;
  std::optional<LogTime> until;
  Duration pace{};

  std::uint32_t steps_after(const AttributedLine& line) const {
    return steps_by_end - std::min(steps_by_end, line.observation->steps_so_far);
  }
};

/// A moment at which the whole job was still at work, by the clock of a log that began at `start`.
struct SignOfLife {
  LogTime time;
  std::optional<LogTime> start;
  Duration pace{};
};

void keep_later(std::optional<SignOfLife>& kept, const std::optional<SignOfLife>& sign);
void keep_earlier(std::optional<SignOfLife>& kept, const std::optional<SignOfLife>& sign);

/// A line that the job may have outlived.
struct SurvivalCandidate {
  AttributedLine* line = nullptr;
  Training training;
  std::optional<LogTime> latest;     ///< Its own time, or that of the next line that has one.
  bool writer_raised_again = false;  ///< It raised another error after more training.
  bool writer_waited_later = false;
};

struct LogSurvey {
  std::vector<SurvivalCandidate> candidates;  ///< The last first.
  std::optional<SignOfLife> last_step;
  std::optional<SignOfLife> stuck_since;
  std::uint64_t alarms_outlived = 0;
};

/// Marks the steps and alarms that this log outlived, and lists the errors that the job may have outlived.
/// `may_recover` says that a library has announced that it will try to recover.
LogSurvey survey_log(AttributedLog& log, bool may_recover);

}  // namespace culprit
