#include "model/time.hpp"

#include "util/format.hpp"

namespace culprit {
namespace {

namespace chrono = std::chrono;

// Any leap year serves, so that 29 February has a place.
constexpr chrono::year leap_year{2024};
constexpr chrono::sys_days new_year = leap_year / chrono::January / 1;
constexpr std::int64_t day_seconds = 86'400;
constexpr std::int64_t year_seconds = 366 * day_seconds;

constexpr std::int64_t nearest_remainder(std::int64_t value, std::int64_t period) {
  const std::int64_t remainder = ((value % period) + period) % period;
  return remainder > period / 2 ? remainder - period : remainder;
}

std::int64_t seconds_before(chrono::year_month_day date) {
  return (chrono::sys_days(date) - new_year).count() * day_seconds;
}

}  // namespace

LogTime::LogTime(std::int64_t seconds)
    : seconds_into_year_(static_cast<std::int32_t>(((seconds % year_seconds) + year_seconds) % year_seconds)) {}

std::optional<LogTime> LogTime::from_fields(std::int64_t month, std::int64_t day, std::int64_t hour,
                                            std::int64_t minute, std::int64_t second) {
  if (month > 12 || day > 31 || hour > 23 || minute > 59 || second > 60) {
    return std::nullopt;
  }
  const chrono::year_month_day date = leap_year / static_cast<int>(month) / static_cast<int>(day);
  if (!date.ok()) {
    return std::nullopt;
  }
  return LogTime(seconds_before(date) + (hour * 3600) + (minute * 60) + second);
}

LogTime LogTime::from_utc(EpochTime time) {
  const auto midnight = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(midnight);
  const auto into_day = chrono::floor<chrono::seconds>(time) - midnight;
  return LogTime(seconds_before(leap_year / date.month() / date.day()) + into_day.count());
}

Duration LogTime::operator-(LogTime earlier) const {
  return chrono::seconds(nearest_remainder(seconds_into_year_ - earlier.seconds_into_year_, year_seconds));
}

LogTime LogTime::operator-(Duration duration) const {
  return LogTime(seconds_into_year_ - chrono::round<chrono::seconds>(duration).count());
}

std::string LogTime::to_string() const {
  const chrono::year_month_day date(new_year + chrono::days(seconds_into_year_ / day_seconds));
  const std::int64_t second = seconds_into_year_ % day_seconds;
  return fmt::format("{:02}-{:02} {:02}:{:02}:{:02}", static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()), second / 3600, second / 60 % 60, second % 60);
}

std::optional<std::int64_t> month_number(std::string_view name) {
  constexpr std::string_view months = "JanFebMarAprMayJunJulAugSepOctNovDec";
  const std::size_t place = name.size() == 3 ? months.find(name) : std::string_view::npos;
  return place != std::string_view::npos && place % 3 == 0 ? std::optional<std::int64_t>((place / 3) + 1)
                                                           : std::nullopt;
}

Duration without_zone(Duration difference) {
  constexpr Duration zone_step = chrono::minutes(15);
  return Duration(nearest_remainder(difference.count(), zone_step.count()));
}

std::string describe(Duration duration) {
  const std::int64_t seconds = chrono::round<chrono::seconds>(duration).count();
  if (seconds < 120) {
    return fmt::format("{} s", seconds);
  }
  const std::int64_t minutes = (seconds + 30) / 60;
  return minutes < 120 ? fmt::format("{} min", minutes) : fmt::format("{} h {} min", minutes / 60, minutes % 60);
}

}  // namespace culprit
