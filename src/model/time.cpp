#include "model/time.hpp"

#include <algorithm>

#include "util/format.hpp"

namespace culprit {
namespace {

namespace chrono = std::chrono;

constexpr chrono::year unknown_year{1972};
constexpr chrono::year common_year{2023};
constexpr chrono::year leap_year{2024};
constexpr chrono::sys_seconds origin = chrono::sys_days(unknown_year / 1 / 1);

chrono::year_month_day date_of(chrono::sys_seconds time) { return chrono::floor<chrono::days>(time); }

bool is_leap_day(LogTime time) {
  const chrono::year_month_day date = date_of(time.as_utc());
  return date.month() / date.day() == chrono::February / 29;
}

bool is_of_this_century(std::int64_t year) { return year >= 2000 && year < 2100; }

}  // namespace

LogTime::LogTime(chrono::sys_seconds time)
    : seconds_(static_cast<std::uint32_t>(std::clamp<std::int64_t>((time - origin).count(), 0, UINT32_MAX))) {}

std::optional<LogTime> LogTime::from_date(std::optional<std::int64_t> year, std::int64_t month, std::int64_t day) {
  if (month > 12 || day > 31) {
    return std::nullopt;
  }
  const chrono::year known = year && is_of_this_century(*year) ? chrono::year(static_cast<int>(*year)) : unknown_year;
  const chrono::year_month_day date = known / static_cast<int>(month) / static_cast<int>(day);
  return date.ok() ? std::optional(LogTime(chrono::sys_days(date))) : std::nullopt;
}

LogTime LogTime::from_utc(EpochTime time) { return LogTime(chrono::floor<chrono::seconds>(time)); }

LogTime LogTime::from_stored(std::int64_t number) {
  const LogTime time(origin + chrono::seconds(number % longest_year.count()));
  const std::int64_t year = number / longest_year.count();
  return is_of_this_century(year) ? time.in_year(chrono::year(static_cast<int>(year))) : time;
}

std::int64_t LogTime::to_stored() const {
  const int year = has_year() ? static_cast<int>(date_of(as_utc()).year()) : 0;
  return (year * longest_year.count()) + seconds_into_year();
}

std::int32_t LogTime::seconds_into_year() const {
  return static_cast<std::int32_t>(has_year() ? in_year(unknown_year).seconds_ : seconds_);
}

chrono::sys_seconds LogTime::as_utc() const { return origin + chrono::seconds(seconds_); }

LogTime LogTime::in_year(chrono::year year) const {
  const chrono::year_month_day date = date_of(as_utc());
  return LogTime(chrono::sys_days(year / date.month() / date.day()) + (as_utc() - chrono::sys_days(date)));
}

LogTime LogTime::in_year_near(LogTime other) const {
  if (has_year() || !other.has_year()) {
    return *this;
  }
  const chrono::year year = date_of(other.as_utc()).year();
  const chrono::seconds lead = in_year(year).as_utc() - other.as_utc();
  if (chrono::abs(lead) <= longest_year / 2) {
    return in_year(year);
  }
  return in_year(year + chrono::years(lead.count() > 0 ? -1 : 1));
}

LogTime LogTime::in_year_before(LogTime written) const {
  // A little under half a year, which leaves some days for zones and wrong clocks.
  return in_year_near(written - chrono::days(180));
}

chrono::seconds LogTime::since_in_nearest_year(LogTime earlier) const {
  // If neither time has a year, assume a leap year only if one of them is on February 29.
  const LogTime dated = has_year() ? *this : earlier;
  const LogTime anchor =
      dated.has_year() ? dated : in_year(is_leap_day(*this) || is_leap_day(earlier) ? leap_year : common_year);
  return in_year_near(anchor).as_utc() - earlier.in_year_near(anchor).as_utc();
}

LogTime LogTime::operator-(Duration duration) const {
  const chrono::seconds seconds = chrono::round<chrono::seconds>(duration);
  // Within one day the year makes no difference, and the calendar is slow.
  if (has_year() || chrono::floor<chrono::days>(as_utc() - seconds) == chrono::floor<chrono::days>(as_utc())) {
    return LogTime(as_utc() - seconds);
  }
  return LogTime(in_year(is_leap_day(*this) ? leap_year : common_year).as_utc() - seconds).in_year(unknown_year);
}

std::string LogTime::to_string() const {
  const chrono::year_month_day date = date_of(as_utc());
  const chrono::hh_mm_ss clock(as_utc() - chrono::sys_days(date));
  return fmt::format("{:02}-{:02} {:02}:{:02}:{:02}", static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()), clock.hours().count(), clock.minutes().count(),
                     clock.seconds().count());
}

std::string LogTime::to_iso() const {
  std::string text = fmt::format("{}-{}", static_cast<int>(date_of(as_utc()).year()), to_string());
  std::ranges::replace(text, ' ', 'T');
  return text;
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
