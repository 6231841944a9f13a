#include "timeline/stamp.hpp"

#include <chrono>

#include "util/text.hpp"

namespace culprit {
namespace {

namespace chrono = std::chrono;

/// File names leave separators out, or use others.
enum class Spelling : std::uint8_t { as_logged, loose };

/// A number of at most two digits, after one of the separators.
std::optional<std::int64_t> read_field(Cursor& at, std::string_view separators, Spelling spelling) {
  const bool is_apart = at.skip_one_of(separators) || separators.empty();
  int length = 0;
  const std::string_view digits = at.take_while([&](char c) { return is_digit(c) && ++length <= 2; });
  const bool is_whole = spelling == Spelling::loose ? digits.size() == 2 : is_apart && !is_digit(at.peek());
  return is_whole ? Cursor(digits).number() : std::nullopt;
}

/// "03:22:41" and any fraction.
std::optional<Duration> read_clock(Cursor& at, Spelling spelling = Spelling::as_logged) {
  const std::string_view separators = spelling == Spelling::loose ? ":-" : ":";
  const auto hour = read_field(at, "", spelling);
  const auto minute = hour ? read_field(at, separators, spelling) : std::nullopt;
  const auto second = minute ? read_field(at, separators, spelling) : std::nullopt;
  if (!second || *hour > 23 || *minute > 59 || *second > 60) {
    return std::nullopt;
  }
  if (at.skip_one_of(".,")) {
    at.digits();
  }
  return chrono::hours(*hour) + chrono::minutes(*minute) + chrono::seconds(*second);
}

std::optional<LogTime> combine(std::optional<LogTime> date, std::optional<Duration> clock) {
  return date && clock ? std::optional(*date + *clock) : std::nullopt;
}

std::optional<Stamp> read_numeric_stamp(Cursor& at, Spelling spelling) {
  int length = 0;
  const std::string_view year = at.take_while([&](char c) { return is_digit(c) && ++length <= 4; });
  const auto month = year.size() == 4 ? read_field(at, "-/", spelling) : std::nullopt;
  const auto day = month ? read_field(at, "-/", spelling) : std::nullopt;
  if (!day || !at.skip_one_of(spelling == Spelling::loose ? "T _-" : "T ")) {
    return std::nullopt;
  }
  const auto time = combine(LogTime::from_date(Cursor(year).number(), *month, *day), read_clock(at, spelling));
  if (!time) {
    return std::nullopt;
  }
  Cursor zone = at;
  if (spelling == Spelling::loose && zone.rest().starts_with(" UTC")) {
    zone.skip(" ");
  }
  const Stamp stamp{*time, read_zone(zone)};
  at = stamp.zone ? zone : at;
  return stamp;
}

}  // namespace

std::optional<Stamp> read_iso_stamp(Cursor& at) { return read_numeric_stamp(at, Spelling::as_logged); }

std::optional<LogTime> read_glog_stamp(Cursor& at) {
  // Most of a failure's lines are written in the same second as the line before them.
  thread_local struct {
    std::string up_to_fraction;
    std::optional<LogTime> time;
  } last;
  if (last.time && at.skip(last.up_to_fraction)) {
    at.digits();
    return last.time;
  }
  const std::string_view text = at.rest();
  const auto date = at.number();
  if (!date || !at.skip(" ")) {
    return std::nullopt;
  }
  const auto time = combine(LogTime::from_date(*date / 10'000, *date / 100 % 100, *date % 100), read_clock(at));
  const std::string_view stamp = text.substr(0, text.size() - at.rest().size());
  if (const std::size_t point = stamp.find('.'); point != std::string_view::npos) {
    last.up_to_fraction = stamp.substr(0, point + 1);
    last.time = time;
  }
  return time;
}

std::optional<LogTime> read_syslog_stamp(Cursor& at) {
  constexpr std::string_view months = "JanFebMarAprMayJunJulAugSepOctNovDec";
  const std::string_view name = at.take_while(is_letter);
  const std::size_t place = name.size() == 3 ? months.find(name) : std::string_view::npos;
  if (place == std::string_view::npos || place % 3 != 0 || !at.skip(" ")) {
    return std::nullopt;
  }
  at.skip_spaces();
  const auto day = at.number();
  const auto clock = day && at.skip(" ") ? read_clock(at) : std::nullopt;
  Cursor rest = at;
  const auto year = rest.skip(" ") ? rest.number() : std::nullopt;
  const bool has_year = year >= 2000 && year < 2100 && !is_host_character(rest.peek());
  at = has_year ? rest : at;
  const auto month = static_cast<std::int64_t>(place / 3) + 1;
  return combine(LogTime::from_date(has_year ? year : std::nullopt, month, day.value_or(0)), clock);
}

std::optional<Duration> read_zone(Cursor& at) {
  const bool is_utc = at.skip("Z") || at.skip("UTC");
  const char sign = at.peek();
  if (!at.skip_one_of("+-")) {
    return is_utc ? std::optional(Duration::zero()) : std::nullopt;
  }
  int length = 0;
  const auto hours = Cursor(at.take_while([&](char c) { return is_digit(c) && ++length <= 2; })).number();
  const auto minutes = at.peek() == ':' || is_digit(at.peek()) ? read_field(at, ":", Spelling::loose) : 0;
  if (!hours || !minutes || *hours > 19 || *minutes > 59) {
    return std::nullopt;
  }
  const Duration zone = chrono::hours(*hours) + chrono::minutes(*minutes);
  return sign == '-' ? -zone : zone;
}

std::optional<Stamp> find_stamp(std::string_view text) {
  for (std::size_t start = text.find("20"); start != std::string_view::npos; start = text.find("20", start + 1)) {
    if (Cursor at(text.substr(start)); const std::optional<Stamp> stamp = read_numeric_stamp(at, Spelling::loose)) {
      return stamp;
    }
  }
  for (std::size_t start = 0; start < text.size(); ++start) {
    if (Cursor at(text.substr(start)); const std::optional<LogTime> time = read_syslog_stamp(at)) {
      return Stamp{*time};
    }
  }
  return std::nullopt;
}

}  // namespace culprit
