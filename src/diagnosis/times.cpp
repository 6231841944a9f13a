#include "diagnosis/times.hpp"

#include <algorithm>
#include <map>

#include "util/text.hpp"

namespace culprit {
namespace {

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

Timeline find_timeline(const Analysis& analysis, Failure failure, const std::vector<Rank>& culprits) {
  const std::vector<Alarm>& alarms = alarms_of(analysis.alarms, failure);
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
