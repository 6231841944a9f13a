#include "hosts/scan.hpp"

#include "util/cursor.hpp"

namespace culprit {
namespace {

std::int64_t number_in(std::string_view digits) { return parse_integer(digits).value_or(0); }

std::optional<Duration> parse_zone(std::string_view text) {
  if (text.empty() || is_letter(text.back())) {
    return text.empty() ? std::nullopt : std::optional(Duration::zero());
  }
  const Duration zone =
      std::chrono::minutes((60 * number_in(text.substr(1, 2))) + number_in(text.substr(text.size() - 2)));
  return text.front() == '-' ? -zone : zone;
}

}  // namespace

std::optional<Stamp> find_stamp(std::string_view text) {
  static const Regex numeric(
      R"(20\d\d[-/]?(\d\d)[-/]?(\d\d)[T _-](\d\d)[:-]?(\d\d)[:-]?(\d\d)(?:[.,]\d+)?(Z| UTC|[+-][01]\d:?\d\d)?)");
  static const Regex named(R"((Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) +(\d\d?) (\d\d):(\d\d):(\d\d))");
  std::optional<Regex::Groups> found = numeric.find(text);
  found = found ? found : named.find(text);
  if (!found) {
    return std::nullopt;
  }
  const Regex::Groups& part = *found;
  const std::int64_t month = month_number(part[1]).value_or(number_in(part[1]));
  const std::optional<LogTime> time =
      LogTime::from_fields(month, number_in(part[2]), number_in(part[3]), number_in(part[4]), number_in(part[5]));
  return time ? std::optional(Stamp{*time, parse_zone(part[6])}) : std::nullopt;
}

std::optional<std::int64_t> leading_number(std::string_view value) { return Cursor(trim(value)).number(); }

}  // namespace culprit
