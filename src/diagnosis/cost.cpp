#include "diagnosis/cost.hpp"

#include <algorithm>

#include "diagnosis/times.hpp"
#include "timeline/zones.hpp"

namespace culprit {
namespace {

// Timestamps further apart than this are from two runs, or from a wrong clock.
constexpr Duration longest_stand = std::chrono::days(14);

/// The time between two lines. Allows for a time zone between two files, unless one of the lines is the scheduler's.
std::optional<Duration> time_from(const Source& earlier, const Source& later, bool allows_for_zones = true) {
  if (!earlier.time || !later.time || std::chrono::abs(*later.time - *earlier.time) > longest_stand) {
    return std::nullopt;
  }
  const Duration elapsed = *later.time - *earlier.time;
  return earlier.file == later.file || !allows_for_zones ? elapsed
                                                         : without_zone_beyond(elapsed, std::chrono::minutes(50));
}

struct FailureLine {
  const Source* source = nullptr;
  bool is_cancellation = false;
};

/// The dated errors and exits, which leaves out what a batch script printed afterwards.
std::vector<FailureLine> list_failure_lines(const Job& job) {
  std::vector<FailureLine> lines;
  const auto add = [&](const std::vector<Report>& reports) {
    for (const Report& report : reports) {
      if (report.source.time && (is_worker_error(report.event) || is_from_launcher(report.event) ||
                                 is_any<LauncherError, StoreLost>(report.event))) {
        lines.push_back({&report.source, is_any<Cancelled>(report.event)});
      }
    }
  };
  for (const RankRecord& rank : job.ranks) {
    add(rank.reports);
    if (rank.exit && rank.exit->source.time) {
      lines.push_back({&rank.exit->source});
    }
  }
  add(job.unattributed);
  return lines;
}

/// How long the job was stuck after its last step. A short gap counts as zero: a job may log only every hundredth step.
std::optional<Duration> stand_after_last_step(const Analysis& analysis, const Source& noticed) {
  constexpr int intervals_that_make_a_stand = 3;
  const Report* last = analysis.motion.last_progress;
  const std::optional<Duration> silence = last != nullptr ? time_from(last->source, noticed) : std::nullopt;
  if (!silence) {
    return std::nullopt;
  }
  const std::optional<Duration> interval = last->as<Progress>().interval;
  if (*silence <=
      intervals_that_make_a_stand * std::max<Duration>(interval.value_or(Duration()), std::chrono::seconds(1))) {
    return Duration::zero();
  }
  return interval ? silence : std::nullopt;
}

/// How long a timer says that the job had waited, where the logs' timeouts give no length.
std::optional<Duration> length_of_timer(const Analysis& analysis, Failure failure, const Report* alarm) {
  if (const auto* stuck = alarm != nullptr ? alarm->event.get<WatchdogStuck>() : nullptr) {
    return stuck->period;
  }
  if (failure != Failure::watchdog_timeout) {
    return std::nullopt;
  }
  const auto dumped = std::ranges::find_if(
      analysis.job.ranks, [](const RankRecord& rank) { return rank.dump && rank.dump->traits.timeout; });
  return dumped != analysis.job.ranks.end() ? dumped->dump->traits.timeout : analysis.alarms.timeout;
}

/// The timing of the failure. Either duration may be known even if `noticed` is not.
struct Course {
  std::optional<LogTime> noticed;
  std::optional<Duration> stood;     ///< How long the job was stuck before it was noticed.
  std::optional<Duration> teardown;  ///< How long the job took to end after that.

  std::optional<LogTime> stuck() const { return noticed && stood ? std::optional(*noticed - *stood) : std::nullopt; }
};

Course find_course(const Analysis& analysis, Failure failure, const std::vector<Rank>& culprits) {
  const Notice notice = find_notice(analysis, failure, culprits);
  const std::vector<FailureLine> lines = list_failure_lines(analysis.job);
  Course course{.stood = notice.waited ? notice.waited : length_of_timer(analysis, failure, notice.first_alarm)};
  const Source* noticed = notice.source != nullptr && notice.source->time ? notice.source : nullptr;
  if (noticed == nullptr && !lines.empty()) {
    // A traceback has no timestamp, but the launcher's line after it does.
    noticed = std::ranges::min(lines, [](const FailureLine& a, const FailureLine& b) {
                return is_later(b.source->time, a.source->time);
              }).source;
  }
  if (noticed == nullptr) {
    return course;
  }
  course.noticed = noticed->time;
  course.teardown = Duration::zero();
  for (const FailureLine& line : lines) {
    course.teardown = std::max(course.teardown, time_from(*noticed, *line.source, !line.is_cancellation));
  }
  if (!course.stood) {
    course.stood = stand_after_last_step(analysis, *noticed);
  }
  // A job that never formed did no work at all.
  if (const std::optional<LogTime> start = analysis.job.span.first_stamp;
      !course.stood && failure == Failure::init_timeout && is_later(course.noticed, start) &&
      *course.noticed - *start < longest_stand) {
    course.stood = *course.noticed - *start;
  }
  return course;
}

/// A checkpoint that was only begun counts once a step has followed it: saving it may be what hung.
std::optional<LogTime> time_of_last_checkpoint(const Analysis& analysis) {
  const Report* step = analysis.motion.last_progress;
  std::optional<LogTime> last;
  for (const auto& [file, checkpoint] : analysis.job.span.checkpoints) {
    const bool is_followed =
        step != nullptr && (step->source.file == file ? step->source.line > checkpoint.line
                                                      : is_later(step->source.time, checkpoint.time));
    last = checkpoint.is_complete || is_followed ? later_of(last, checkpoint.time) : last;
  }
  return last;
}

Cost price(const Analysis& analysis, const Course& course) {
  const Job& job = analysis.job;
  // One rank's lines say nothing of how many there were.
  if (!job.world_size_stated && job.size() < 2) {
    return {};
  }
  const auto on_all_gpus = [&](Duration time) {
    return std::chrono::round<std::chrono::seconds>(std::max(time, Duration::zero())).count() * job.size();
  };
  Cost cost{.gpus = job.size(), .is_lower_bound = !job.world_size_stated};
  const Duration teardown = course.teardown.value_or(Duration::zero());
  if (course.stood) {
    cost.idle_gpu_seconds = on_all_gpus(*course.stood);
  }
  if (course.stood || teardown > Duration::zero()) {
    cost.lost_gpu_seconds = cost.idle_gpu_seconds.value_or(0) + on_all_gpus(teardown);
  }
  const std::optional<LogTime> saved = time_of_last_checkpoint(analysis);
  if (const std::optional<LogTime> stopped = course.stood ? course.stuck() : course.noticed;
      saved && stopped && std::chrono::abs(*stopped - *saved) < longest_stand) {
    cost.unsaved_gpu_seconds = on_all_gpus(*stopped - *saved);
  }
  return cost;
}

std::optional<LogTime> newest_in_dumps(const Job& job) {
  std::optional<EpochTime> newest;
  for (const RankRecord& rank : job.ranks) {
    newest = rank.dump ? std::max(newest, rank.dump->traits.newest) : newest;
  }
  return newest ? std::optional(LogTime::from_utc(*newest)) : std::nullopt;
}

}  // namespace

void add_cost(const Analysis& analysis, const std::vector<Rank>& culprits, Diagnosis& diagnosis) {
  const RunSpan& span = analysis.job.span;
  const auto by_log = [&](std::optional<LogTime> time) {
    time = time && span.last_stamp ? time->in_year_near(*span.last_stamp) : time;
    time = time && span.written_at ? time->in_year_before(*span.written_at) : time;
    return time && time->has_year() ? std::optional(time->to_iso()) : std::nullopt;
  };
  const auto by_dump = [](std::optional<LogTime> time) {
    return time && time->has_year() ? std::optional(time->to_iso() + "Z") : std::nullopt;
  };
  Times& times = diagnosis.times;
  times.started = by_log(span.first_stamp);
  times.ended = span.last_stamp ? by_log(span.last_stamp) : by_dump(newest_in_dumps(analysis.job));
  if (diagnosis.failure == Failure::none || diagnosis.failure == Failure::cancelled) {
    return;
  }
  const Course course = find_course(analysis, diagnosis.failure, culprits);
  times.stuck = course.stuck() ? by_log(course.stuck()) : by_dump(oldest_wait_in_dumps(analysis));
  times.noticed = by_log(course.noticed);
  if (course.noticed && course.teardown) {
    times.ended = by_log(*course.noticed + *course.teardown);
  }
  diagnosis.cost = price(analysis, course);
  diagnosis.timeline.idle_gpu_seconds = diagnosis.cost.idle_gpu_seconds;
}

}  // namespace culprit
