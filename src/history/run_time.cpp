#include "history/run_time.hpp"

#include "culprit/analyze.hpp"

namespace culprit {

std::optional<std::chrono::sys_seconds> to_utc(const std::optional<std::string>& time, std::chrono::minutes log_zone) {
  const std::optional<TypedTime> parsed = time ? parse_time(*time) : std::nullopt;
  return parsed ? std::optional(parsed->clock - parsed->zone.value_or(log_zone)) : std::nullopt;
}

std::optional<std::chrono::sys_seconds> time_of(const Attempt& attempt, std::chrono::minutes log_zone) {
  return to_utc(attempt.times.noticed ? attempt.times.noticed : attempt.times.ended, log_zone);
}

}  // namespace culprit
