#include "rules/common/errors.hpp"

#include <algorithm>

#include "rules/common/failures.hpp"
#include "util/format.hpp"

namespace culprit {

bool was_survived(const Analysis& analysis, const Report& error) {
  const std::vector<Alarm>& timeouts = analysis.alarms.timeouts;
  const Source* timeout = timeouts.empty() ? nullptr : &timeouts.front().report->source;
  constexpr Duration same_step = std::chrono::seconds(2);
  std::optional<std::int64_t> step_before;
  std::optional<std::int64_t> step_after;
  analysis.job.for_each<Progress>([&](std::optional<Rank>, const Report& report) {
    const bool is_after_abort =
        timeout != nullptr && (timeout->precedes(report.source) || is_later(report.source.time, timeout->time));
    const bool is_after_error =
        report.source.file == error.source.file
            ? error.source.precedes(report.source)
            : report.source.time && is_later(*report.source.time - same_step, error.source.time);
    std::optional<std::int64_t>& step = is_after_error ? step_after : step_before;
    step = is_after_abort ? step : std::max(step, std::optional(report.as<Progress>().step));
  });
  return step_after > step_before;
}

const Report* last_own_error(const std::vector<Report>& reports) {
  const Report* last = nullptr;
  for (const Report& report : reports) {
    if (is_alarm(report.event) && last != nullptr && last->source.precedes(report.source)) {
      break;
    }
    if (is_any<Raised>(report.event) && report.as<Raised>().cause) {
      last = &report;
    }
  }
  return last;
}

bool precedes_timeouts(const Analysis& analysis, const Report& error) {
  return std::ranges::none_of(analysis.alarms.timeouts,
                              [&](const Alarm& alarm) { return alarm.report->source.precedes(error.source); });
}

CauseFinding from_error(const Report& error, std::string_view subject) {
  const Cause cause = error.as<Raised>().cause.value_or(Cause::exception);
  return {
      cause,
      fmt::format("Before that, {} {}, and lived on.", subject, describe_failure({.cause = cause, .error = &error})),
      error.source, &error.as<Raised>()};
}

}  // namespace culprit
