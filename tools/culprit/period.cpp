#include "period.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <map>

namespace culprit::command {
namespace {

namespace chrono = std::chrono;

/// Sets the time zone through the C library, because libstdc++ 12 has no time zone database.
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

chrono::sys_seconds now() { return chrono::floor<chrono::seconds>(chrono::system_clock::now()); }

/// "30m", "12h", "7d" or "2w".
std::optional<chrono::seconds> parse_age(std::string_view text) {
  const std::map<std::string_view, chrono::seconds> units = {
      {"m", chrono::minutes(1)}, {"h", chrono::hours(1)}, {"d", chrono::days(1)}, {"w", chrono::weeks(1)}};
  std::uint16_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  const auto unit = units.find(text.substr(end - text.data()));
  return error == std::errc() && unit != units.end() ? std::optional(count * unit->second) : std::nullopt;
}

chrono::sys_seconds to_utc(const char* flag, const std::string& text, std::optional<chrono::minutes> zone) {
  if (const std::optional<chrono::seconds> age = parse_age(text)) {
    return now() - *age;
  }
  const std::optional<TypedTime> time = parse_time(text);
  if (!time) {
    throw InputError(
        fmt::format("{} {}: write the time as '2026-01-05 03:00:00', with a Z or +02:00 if it has its own zone; or as "
                    "an age: 30m, 12h, 7d or 2w",
                    flag, text));
  }
  zone = time->zone ? time->zone : zone;
  return time->clock - zone.value_or(local_offset_at(time->clock - local_offset_at(time->clock)));
}

}  // namespace

Period parse_period(const PeriodFlags& flags) {
  const std::optional<chrono::minutes> zone = parse_zone(flags.zone);
  if (!zone && !flags.zone.empty()) {
    use_zone(flags.zone);
  }
  Period period;
  if (!flags.since.empty()) {
    period.since = to_utc("--since", flags.since, zone);
  }
  if (!flags.until.empty()) {
    period.until = to_utc("--until", flags.until, zone);
  }
  if (period.since && period.until && *period.until < *period.since) {
    throw InputError("--until is before --since");
  }
  period.log_zone = zone.value_or(local_offset_at(period.since.value_or(period.until.value_or(now()))));
  return period;
}

}  // namespace culprit::command
