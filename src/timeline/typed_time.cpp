#include "culprit/analyze.hpp"
#include "timeline/stamp.hpp"
#include "util/text.hpp"

namespace culprit {

std::optional<std::chrono::minutes> parse_zone(std::string_view text) {
  Cursor at(text);
  const std::optional<Duration> zone = read_zone(at);
  return zone && at.done() ? std::optional(std::chrono::floor<std::chrono::minutes>(*zone)) : std::nullopt;
}

std::optional<TypedTime> parse_time(std::string_view text) {
  // A person leaves out the seconds, or the whole time of day.
  constexpr std::string_view midnight = "2026-01-05 00:00:00";
  for (const std::size_t length : {midnight.size(), midnight.rfind(':'), midnight.find(' ')}) {
    const std::string whole = std::string(text.substr(0, length)).append(midnight.substr(length));
    Cursor at(whole);
    const std::optional<Stamp> stamp = text.size() >= length ? read_iso_stamp(at) : std::nullopt;
    const std::string_view zone = stamp ? trim(text.substr(length)) : "";
    if (stamp && stamp->time.has_year() && !stamp->zone && at.done() && (zone.empty() || parse_zone(zone))) {
      return TypedTime{stamp->time.as_utc(), parse_zone(zone)};
    }
  }
  return std::nullopt;
}

}  // namespace culprit
