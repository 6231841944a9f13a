#include "period.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cstdlib>
#include <ctime>
#include <filesystem>

namespace culprit::command {
namespace {

namespace chrono = std::chrono;

std::optional<chrono::minutes> parse_offset(const std::string& text) {
  if (text == "Z" || text == "UTC") {
    return chrono::minutes(0);
  }
  std::string sign;
  int hours = 0;
  std::string minutes;
  if (!RE2::FullMatch(text, R"((?:UTC)?([+-])([01]?\d)(?::?([0-5]\d))?)", &sign, &hours, &minutes)) {
    return std::nullopt;
  }
  return chrono::minutes((sign == "-" ? -1 : 1) * (hours * 60 + (minutes.empty() ? 0 : std::stoi(minutes))));
}

/// The C library knows the zones; libstdc++ 12 does not.
void use_zone(const std::string& name) {
  const char* const folder = std::getenv("TZDIR");
  if (!std::filesystem::is_regular_file(std::filesystem::path(folder != nullptr ? folder : "/usr/share/zoneinfo") /
                                        name)) {
    throw InputError(fmt::format("--tz {}: no such zone here; an offset such as +02:00 always works", name));
  }
  setenv("TZ", name.c_str(), 1);
  tzset();
}

chrono::minutes local_offset_at(chrono::sys_seconds time) {
  const std::time_t seconds = time.time_since_epoch().count();
  std::tm fields{};
  localtime_r(&seconds, &fields);
  return chrono::minutes(fields.tm_gmtoff / 60);
}

chrono::sys_seconds parse_time(const char* flag, const std::string& text, std::optional<chrono::minutes> zone) {
  int year = 0;
  unsigned month = 0;
  unsigned day = 0;
  std::string hour;
  std::string minute;
  std::string second;
  std::string own_zone;
  const bool matches =
      RE2::FullMatch(text, R"((20\d\d)-(\d\d)-(\d\d)(?:[ T]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?)? ?(\S*))", &year,
                     &month, &day, &hour, &minute, &second, &own_zone);
  const chrono::year_month_day date{chrono::year(year), chrono::month(month), chrono::day(day)};
  if (!matches || !date.ok() || (!own_zone.empty() && !parse_offset(own_zone))) {
    throw InputError(fmt::format(
        "{} {}: write the time as '2026-01-05 03:00:00', with a Z or +02:00 if it has its own zone", flag, text));
  }
  const auto number = [](const std::string& digits) { return digits.empty() ? 0 : std::stoi(digits); };
  const chrono::sys_seconds stamp =
      chrono::sys_days(date) + chrono::seconds(number(hour) * 3600 + number(minute) * 60 + number(second));
  zone = own_zone.empty() ? zone : parse_offset(own_zone);
  return stamp - zone.value_or(local_offset_at(stamp - local_offset_at(stamp)));
}

}  // namespace

Period parse_period(const PeriodFlags& flags) {
  const std::optional<chrono::minutes> zone = parse_offset(flags.zone);
  if (!zone && !flags.zone.empty()) {
    use_zone(flags.zone);
  }
  Period period;
  if (!flags.since.empty()) {
    period.since = parse_time("--since", flags.since, zone);
  }
  if (!flags.until.empty()) {
    period.until = parse_time("--until", flags.until, zone);
  }
  if (period.since && period.until && *period.until < *period.since) {
    throw InputError("--until is before --since");
  }
  if (const std::optional<chrono::sys_seconds> time = period.since ? period.since : period.until) {
    period.log_zone = zone.value_or(local_offset_at(*time));
  }
  return period;
}

}  // namespace culprit::command
