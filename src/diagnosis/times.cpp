#include "diagnosis/times.hpp"

#include <algorithm>
#include <map>

#include "util/text.hpp"

namespace culprit {
namespace {

std::optional<std::string> stuck_since_by_dumps(const Analysis& analysis) {
  const std::optional<LogTime> oldest = oldest_wait_in_dumps(analysis);
  return oldest ? std::optional(oldest->to_string() + " UTC") : std::nullopt;
}

/// Steps that are printed after an abort never ran.
std::optional<std::int64_t> find_last_step(const Analysis& analysis, std::optional<LogTime> noticed) {
  if (!analysis.job.may_have<Progress>()) {
    return std::nullopt;
  }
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
    if (is_after || !is_training_step(report.event) || (signal != nullptr && signal->source.precedes(report.source))) {
      return;
    }
    if (last == nullptr || last->source.precedes(report.source) ||
        (last->source.file != report.source.file && report.as<Progress>().step > last->as<Progress>().step)) {
      last = &report;
    }
  });
  return last != nullptr ? std::optional(last->as<Progress>().step) : std::nullopt;
}

const Source* find_crash(const Analysis& analysis, const std::vector<Rank>& culprits) {
  for (const OwnFailure& failure : analysis.own_failures) {
    if (culprits.empty() || failure.rank == culprits.front()) {
      if (failure.error != nullptr && failure.error->source.time) {
        return &failure.error->source;
      }
      if (failure.exit != nullptr) {
        return &failure.exit->source;
      }
    }
  }
  return nullptr;
}

}  // namespace

std::optional<LogTime> oldest_wait_in_dumps(const Analysis& analysis) {
  std::optional<EpochTime> oldest;
  for (const Stall& stall : analysis.graph.stalls) {
    const Operation* operation = stall.first.operation;
    if (operation != nullptr && operation->created && (!oldest || operation->created < oldest)) {
      oldest = operation->created;
    }
  }
  return oldest ? std::optional(LogTime::from_utc(*oldest)) : std::nullopt;
}

Notice find_notice(const Analysis& analysis, Failure failure, const std::vector<Rank>& culprits) {
  const std::vector<Alarm>& alarms = alarms_of(analysis.alarms, failure);
  Notice notice{.first_alarm = alarms.empty() ? nullptr : alarms.front().report};
  if (failure == Failure::hang || failure == Failure::cancelled) {
    notice.first_alarm = analysis.job.find<Cancelled>();
  }
  const Report* first = notice.first_alarm;
  notice.source = first != nullptr ? &first->source : nullptr;
  if (failure == Failure::rank_crash) {
    notice.source = find_crash(analysis, culprits);
  } else if (failure == Failure::watchdog_timeout || failure == Failure::hang) {
    const auto* timeout = first != nullptr ? first->event.get<Timeout>() : nullptr;
    notice.waited = timeout != nullptr && timeout->ran_for ? timeout->ran_for : analysis.motion.silence;
  }
  return notice;
}

Timeline find_timeline(const Analysis& analysis, Failure failure, const std::vector<Rank>& culprits) {
  const Notice notice = find_notice(analysis, failure, culprits);
  const std::optional<LogTime> alarm_time =
      notice.first_alarm != nullptr ? notice.first_alarm->source.time : std::nullopt;
  const std::optional<LogTime> noticed = notice.source != nullptr ? notice.source->time : std::nullopt;
  Timeline timeline{.noticed_at = noticed ? std::optional(noticed->to_string()) : std::nullopt,
                    .last_step = find_last_step(analysis, alarm_time)};
  if (failure == Failure::watchdog_timeout || failure == Failure::hang) {
    timeline.stuck_since =
        noticed && notice.waited ? (*noticed - *notice.waited).to_string() : stuck_since_by_dumps(analysis);
  }
  return timeline;
}

}  // namespace culprit
