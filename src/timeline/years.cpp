#include "timeline/years.hpp"

#include <chrono>
#include <ranges>

#include "util/parallel.hpp"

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

void settle_years(std::vector<FileFacts>& files, unsigned threads) {
  const auto last_with_year = [](FileFacts& facts) -> std::optional<LogTime> {
    if (facts.log) {
      return pass_on(facts.log->observations, std::nullopt);
    }
    const std::optional<EpochTime> newest = facts.dump ? facts.dump->traits.newest : std::nullopt;
    return newest ? std::optional(LogTime::from_utc(*newest)) : std::nullopt;
  };
  std::optional<LogTime> latest;
  for (const std::optional<LogTime> time : parallel_transformed(files, threads, last_with_year)) {
    latest = later_of(latest, time);
  }
  parallel_each(files, threads, [&](FileFacts& facts) {
    if (facts.log && latest) {
      pass_on(std::views::reverse(facts.log->observations), latest);
    }
  });
}

}  // namespace culprit
