#include "timeline/log_survey.hpp"

#include <map>
#include <ranges>

#include "timeline/alarms.hpp"
#include "timeline/extent.hpp"

namespace culprit {
namespace {

/// An abort frees the waiting ranks, which then print steps that never ran. So an alarm was survived only if the steps
/// go on for longer than a whole timeout, or the library has said that it may recover.
bool outlived_alarm(const AttributedLine& line, const Training& training, std::optional<LogTime> time,
                    bool may_recover) {
  if (may_recover) {
    return training.steps_after(line) >= steps_that_prove;
  }
  return training.steps_after(line) >= dated_steps_beyond_a_flush && time && training.until &&
         *training.until - *time > default_timeout + (3 * training.pace);
}

class LogSurveyor {
 public:
  explicit LogSurveyor(bool may_recover) : may_recover_(may_recover) {}

  /// Scans backwards from the end of the file, where the failure is.
  LogSurvey read(AttributedLog& log) && {
    const bool has_candidates = log.kinds_in_file.any_of(can_recur);
    std::map<std::optional<Rank>, LaterLines> later;
    Training training{.steps_by_end = log.lines.empty() ? 0 : log.lines.back().observation->steps_so_far};
    std::optional<LogTime> next_time;
    for (AttributedLine& line : std::views::reverse(log.lines)) {
      const Observation& observation = *line.observation;
      const Event& event = observation.event;
      next_time = observation.time ? observation.time : next_time;
      if (const auto* progress = event.get<Progress>()) {
        note_steps(line, *progress, log.first_stamp, training);
      } else if (is_alarm(event) || is_any<WatchdogStuck>(event)) {
        if (outlived_alarm(line, training, observation.time ? observation.time : steps_began_, may_recover_)) {
          line.phase = Phase::survived;
          ++survey_.alarms_outlived;
          continue;
        }
        note_alarm(line, log.first_stamp);
        if (has_candidates && is_any<Timeout>(event)) {
          later[line.rank].timeout = true;
        }
        training = {.steps_by_end = observation.steps_so_far};
      } else if (is_launcher_ending(event)) {
        training = {.steps_by_end = observation.steps_so_far};
      } else if (can_recur(event)) {
        LaterLines& own = later[line.rank];
        survey_.candidates.push_back({&line, training, next_time,
                                      own.own_error >= observation.steps_so_far + steps_that_prove,
                                      own.timeout && line.rank});
        if (const auto* raised = event.get<Raised>(); raised != nullptr && raised->cause && !own.own_error) {
          own.own_error = observation.steps_so_far;
        }
      }
    }
    return std::move(survey_);
  }

 private:
  struct LaterLines {
    std::optional<std::uint32_t> own_error;  ///< The step count at the writer's last own error.
    bool timeout = false;
  };

  void note_steps(AttributedLine& line, const Progress& progress, std::optional<LogTime> start, Training& training) {
    const std::optional<LogTime> time = line.observation->time;
    // A sentence that mentions a step, or a progress bar of other work, is superseded by later real steps.
    if ((!line.rank || progress.is_bar) && training.steps_after(line) >= steps_that_prove) {
      line.phase = Phase::survived;
    }
    if (time && (!training.until || is_later(time, training.until))) {
      training.until = time;
      training.pace = progress.interval.value_or(Duration::zero());
    }
    steps_began_ = time ? start_of(*line.observation) : steps_began_;
    if (time && start && !progress.is_bar) {
      keep_later(survey_.last_step, SignOfLife{*time, start, progress.interval.value_or(Duration::zero())});
    }
  }

  /// The job was still running when it issued the collective that timed out.
  void note_alarm(const AttributedLine& line, std::optional<LogTime> start) {
    if (const std::optional<LogTime> issued = issued_at(*line.observation)) {
      keep_earlier(survey_.stuck_since,
                   SignOfLife{*issued, start, std::max(*line.observation->time - *issued, default_timeout)});
    }
  }

  bool may_recover_;
  LogSurvey survey_;
  std::optional<LogTime> steps_began_;  ///< When the stretch of steps that was seen last began.
};

}  // namespace

void keep_later(std::optional<SignOfLife>& kept, const std::optional<SignOfLife>& sign) {
  kept = !kept || (sign && is_later(sign->time, kept->time)) ? sign : kept;
}

void keep_earlier(std::optional<SignOfLife>& kept, const std::optional<SignOfLife>& sign) {
  kept = !kept || (sign && is_later(kept->time, sign->time)) ? sign : kept;
}

LogSurvey survey_log(AttributedLog& log, bool may_recover) { return LogSurveyor(may_recover).read(log); }

}  // namespace culprit
