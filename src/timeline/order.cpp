#include "timeline/order.hpp"

#include <algorithm>

namespace culprit {

bool soon_follows_timeout(const Alarms& alarms, const Source& source, Duration at_least) {
  constexpr Duration least_zone = std::chrono::minutes(30);
  const std::optional<LogTime> first =
      alarms.timeouts.empty() ? std::nullopt : alarms.timeouts.front().report->source.time;
  return first && source.time && *source.time - *first > at_least && *source.time - *first < least_zone;
}

bool spoke_after_timeouts(const Alarms& alarms, const RankRecord& rank) {
  // A waiting rank's other threads may write for a moment as it aborts.
  constexpr Duration abort_time = std::chrono::seconds(30);
  return rank.last_line && soon_follows_timeout(alarms, *rank.last_line, abort_time);
}

bool is_dated_before_timeout(const Alarms& alarms, const Source& source) {
  return !alarms.timeouts.empty() && is_later(alarms.timeouts.front().report->source.time, source.time);
}

const Report* finished_in_time(const RankRecord& rank) {
  const Report* finished = first_report<Finished>(rank.reports);
  const Report* signal = first_report<DumpSignal>(rank.reports);
  const bool is_in_time = finished != nullptr && finished->source.phase == Phase::incident &&
                          (signal == nullptr || !signal->source.precedes(finished->source));
  return is_in_time ? finished : nullptr;
}

const Report* step_after_signal(const RankRecord& rank) {
  const Report* signal = first_report<DumpSignal>(rank.reports);
  // Output is buffered, so a line that follows the signal must be dated after it too.
  const auto step = std::ranges::find_if(rank.reports, [&](const Report& report) {
    return is_any<Progress>(report.event) && signal != nullptr && signal->source.precedes(report.source) &&
           is_later(report.source.time, signal->source.time);
  });
  return step != rank.reports.end() ? &*step : nullptr;
}

const Report* last_own_error(const std::vector<Report>& reports) {
  const Report* last = nullptr;
  for (const Report& report : reports) {
    if (is_alarm(report.event) && last != nullptr && last->source.precedes(report.source)) {
      break;
    }
    if (is_any<Raised>(report.event) && report.as<Raised>().cause && report.source.phase == Phase::incident) {
      last = &report;
    }
  }
  return last;
}

}  // namespace culprit
