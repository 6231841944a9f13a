#include "timeline/years.hpp"

#include <chrono>
#include <ranges>

namespace culprit {
namespace {

/// A log may quote any date, such as a checkpoint's, so the year is taken only from a date that is close.
void take_year(LogTime& time, std::optional<LogTime> near) {
  constexpr Duration same_days = std::chrono::days(14);
  if (near && !time.has_year() && std::chrono::abs(time - *near) < same_days) {
    time = time.in_year_near(*near);
  }
}

/// Hands the year on from each stamp to the next. Returns the last stamp that has one.
template <typename Observations>
std::optional<LogTime> pass_on(Observations&& observations, std::optional<LogTime> near) {
  for (Observation& observation : std::forward<Observations>(observations)) {
    if (observation.time) {
      take_year(*observation.time, near);
      near = observation.time->has_year() ? observation.time : near;
    }
  }
  return near;
}

}  // namespace

void settle_years(std::vector<FileFacts>& files) {
  std::optional<LogTime> latest;
  for (FileFacts& facts : files) {
    if (facts.log) {
      latest = later_of(latest, pass_on(facts.log->observations, std::nullopt));
    } else if (facts.dump && facts.dump->traits.newest) {
      latest = later_of(latest, LogTime::from_utc(*facts.dump->traits.newest));
    }
  }
  for (FileFacts& facts : files) {
    if (facts.log && latest) {
      pass_on(std::views::reverse(facts.log->observations), latest);
    }
  }
}

}  // namespace culprit
