#include "verdict/ending.hpp"

#include <algorithm>
#include <map>

#include "util/text.hpp"

namespace culprit {
namespace {

// Evaluation and checkpoints are silent too, so without dumps a silence must be long.
constexpr Duration silence_of_a_hang = std::chrono::minutes(10);

/// A rank that raised and then hung until the launcher stopped it left its peers' timeout as what ended the job.
bool ended_by_crash(const Analysis& analysis) {
  return std::ranges::any_of(analysis.own_failures, [&](const OwnFailure& failure) {
    const bool lingered = failure.rank && failure.exit == nullptr && analysis.job.ranks[*failure.rank].exit;
    return failure.certain && !(lingered && analysis.alarms.timer_fired);
  });
}

bool dumps_show_hang(const Analysis& analysis, const std::optional<Finding>& finding) {
  if (!analysis.stuck || analysis.graph.stalls.empty()) {
    return false;
  }
  if (analysis.motion.seen_standing ||
      (finding && (!finding->culprits.empty() || finding->basis == Basis::disagreement))) {
    return true;
  }
  for (Rank rank = 0; rank < analysis.job.size(); ++rank) {
    const std::optional<DumpRecord>& dump = analysis.job.ranks[rank].dump;
    if (dump && (dump->traits.mid_step || analysis.fates[rank] != Fate::waiting)) {
      return false;
    }
  }
  return true;
}

bool was_cancelled(const Analysis& analysis) {
  return analysis.job.find<Cancelled>() != nullptr ||
         std::ranges::any_of(analysis.alarms.fatal_errors, [](const Alarm& alarm) {
           return contains(alarm.report->as<Raised>().text, "KeyboardInterrupt");
         });
}

bool tells_of_bad_exit(const Report& report) {
  const auto* process = std::get_if<ProcessExit>(&report.event);
  const auto* ras = std::get_if<RasLine>(&report.event);
  return is_any<WorkerExit, TaskExit>(report.event) || (process != nullptr && process->code != 0) ||
         (ras != nullptr && !ras->launched);
}

bool shows_an_error(const Analysis& analysis) {
  const Job& job = analysis.job;
  const auto is_certain = [](const Alarm& alarm) {
    return !alarm.report->as<Raised>().presumed || !alarm.report->as<Raised>().cause;
  };
  // Nobody asks a recorder that is off for a dump; PyTorch writes one by itself when something fails.
  return !analysis.own_failures.empty() || (job.recorder_was_off && job.ranks.empty()) ||
         std::ranges::any_of(job.unattributed, tells_of_bad_exit) ||
         std::ranges::any_of(analysis.alarms.fatal_errors, is_certain) ||
         std::ranges::any_of(job.ranks,
                             [](const RankRecord& rank) { return rank.exit && rank.exit->code.value_or(0) != 0; });
}

std::optional<std::string> stuck_since_by_dumps(const Analysis& analysis) {
  std::optional<EpochTime> oldest;
  for (const Stall& stall : analysis.graph.stalls) {
    const Operation* operation = stall.first.operation;
    if (operation != nullptr && operation->created && (!oldest || operation->created < oldest)) {
      oldest = operation->created;
    }
  }
  return oldest ? std::optional(LogTime::from_utc(*oldest).to_string() + " UTC") : std::nullopt;
}

/// Steps that are printed after an abort never ran.
std::optional<std::int64_t> find_last_step(const Analysis& analysis, std::optional<LogTime> noticed) {
  std::map<FileId, const Source*> first_alarms;
  for (const auto* alarms : {&analysis.alarms.timeouts, &analysis.alarms.comm_errors}) {
    for (const Alarm& alarm : *alarms) {
      const Source*& first = first_alarms[alarm.report->source.file];
      first = first == nullptr || alarm.report->source.precedes(*first) ? &alarm.report->source : first;
    }
  }
  const Report* last = nullptr;
  analysis.job.for_each<Progress>([&](std::optional<Rank> rank, const Report& report) {
    const auto alarm = first_alarms.find(report.source.file);
    const Report* signal = rank ? first_report<DumpSignal>(analysis.job.ranks[*rank].reports) : nullptr;
    const bool is_after = alarm != first_alarms.end() ? alarm->second->precedes(report.source)
                                                      : is_later(report.source.time, noticed) && !first_alarms.empty();
    if (is_after || (signal != nullptr && signal->source.precedes(report.source))) {
      return;
    }
    if (last == nullptr || last->source.precedes(report.source) ||
        (last->source.file != report.source.file && report.as<Progress>().step > last->as<Progress>().step)) {
      last = &report;
    }
  });
  return last != nullptr ? std::optional(last->as<Progress>().step) : std::nullopt;
}

std::optional<LogTime> time_of_crash(const Analysis& analysis, const std::vector<Rank>& culprits) {
  for (const OwnFailure& failure : analysis.own_failures) {
    if (culprits.empty() || failure.rank == culprits.front()) {
      if (failure.error != nullptr && failure.error->source.time) {
        return failure.error->source.time;
      }
      if (failure.exit != nullptr) {
        return failure.exit->source.time;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

Failure find_failure(const Analysis& analysis, const std::optional<Finding>& finding) {
  const Alarms& alarms = analysis.alarms;
  const Report* lost_node = analysis.job.find<NodeFailure>();
  const bool lost_node_first = lost_node != nullptr && std::ranges::none_of(alarms.timeouts, [&](const Alarm& alarm) {
                                 return alarm.report->source.precedes(lost_node->source);
                               });
  if (ended_by_crash(analysis) || lost_node_first) {
    return Failure::rank_crash;
  }
  if (alarms.comm_error_first) {
    return Failure::comm_error;
  }
  if (alarms.watchdog_stuck_first) {
    return Failure::heartbeat_stall;
  }
  if (alarms.timer_fired) {
    return alarms.timeouts.empty() && !alarms.setup_timeouts.empty() ? Failure::init_timeout
                                                                     : Failure::watchdog_timeout;
  }
  if ((finding && finding->shows_hang) || dumps_show_hang(analysis, finding) ||
      analysis.motion.silence >= silence_of_a_hang) {
    return Failure::hang;
  }
  if (was_cancelled(analysis)) {
    return Failure::cancelled;
  }
  return shows_an_error(analysis) ? Failure::unknown : Failure::none;
}

const std::vector<Alarm>& alarms_of(const Analysis& analysis, Failure failure) {
  const Alarms& alarms = analysis.alarms;
  if (failure == Failure::heartbeat_stall) {
    return alarms.stuck_watchdogs;
  }
  if (failure == Failure::init_timeout) {
    return alarms.setup_timeouts;
  }
  if (alarms.comm_error_first) {
    return alarms.comm_errors;
  }
  return alarms.timeouts.empty() && failure != Failure::none ? alarms.fatal_errors : alarms.timeouts;
}

Timeline find_timeline(const Analysis& analysis, Failure failure, const std::vector<Rank>& culprits) {
  const std::vector<Alarm>& alarms = alarms_of(analysis, failure);
  const Report* first = alarms.empty() ? nullptr : alarms.front().report;
  if (failure == Failure::hang || failure == Failure::cancelled) {
    first = analysis.job.find<Cancelled>();
  }
  const std::optional<LogTime> alarm_time = first != nullptr ? first->source.time : std::nullopt;
  const std::optional<LogTime> noticed =
      failure == Failure::rank_crash ? time_of_crash(analysis, culprits) : alarm_time;
  Timeline timeline{.noticed_at = noticed ? std::optional(noticed->to_string()) : std::nullopt,
                    .last_step = find_last_step(analysis, alarm_time)};
  if (failure != Failure::watchdog_timeout && failure != Failure::hang) {
    return timeline;
  }
  const auto* timeout = first != nullptr ? std::get_if<Timeout>(&first->event) : nullptr;
  const std::optional<Duration> stood =
      timeout != nullptr && timeout->ran_for ? timeout->ran_for : analysis.motion.silence;
  timeline.stuck_since = noticed && stood ? (*noticed - *stood).to_string() : stuck_since_by_dumps(analysis);
  if (stood && analysis.job.world_size_stated) {
    timeline.idle_gpu_seconds = std::chrono::round<std::chrono::seconds>(*stood).count() * analysis.job.size();
  }
  return timeline;
}

}  // namespace culprit
