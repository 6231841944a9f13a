#include "hosts/scan.hpp"

#include <re2/re2.h>

#include <stdexcept>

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

Shape::Shape(std::string_view regex) : regex_(std::make_shared<RE2>(std::string(regex), RE2::Latin1)) {
  if (!regex_->ok() || regex_->NumberOfCapturingGroups() >= std::ssize(Groups())) {
    throw std::logic_error("a pattern does not compile: " + std::string(regex));
  }
}

std::optional<Shape::Groups> Shape::find(std::string_view text) const {
  std::array<re2::StringPiece, std::tuple_size_v<Groups>> pieces;
  const int count = regex_->NumberOfCapturingGroups() + 1;
  if (!regex_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, pieces.data(), count)) {
    return std::nullopt;
  }
  Groups groups;
  for (int i = 0; i < count; ++i) {
    groups.at(i) = {pieces.at(i).data(), pieces.at(i).size()};
  }
  return groups;
}

std::optional<Stamp> find_stamp(std::string_view text) {
  static const Shape numeric(
      R"(20\d\d[-/]?(\d\d)[-/]?(\d\d)[T _-](\d\d)[:-]?(\d\d)[:-]?(\d\d)(?:[.,]\d+)?(Z| UTC|[+-][01]\d:?\d\d)?)");
  static const Shape named(R"((Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) +(\d\d?) (\d\d):(\d\d):(\d\d))");
  constexpr std::string_view months = "JanFebMarAprMayJunJulAugSepOctNovDec";
  std::optional<Shape::Groups> found = numeric.find(text);
  found = found ? found : named.find(text);
  if (!found) {
    return std::nullopt;
  }
  const Shape::Groups& part = *found;
  const std::int64_t month = parse_integer(part[1]).value_or(static_cast<std::int64_t>(months.find(part[1]) / 3) + 1);
  const std::optional<LogTime> time =
      LogTime::from_fields(month, number_in(part[2]), number_in(part[3]), number_in(part[4]), number_in(part[5]));
  return time ? std::optional(Stamp{*time, parse_zone(part[6])}) : std::nullopt;
}

std::optional<std::int64_t> leading_number(std::string_view value) { return Cursor(trim(value)).number(); }

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, start);
    parts.push_back(trim(text.substr(start, end - start)));
    start = text.find_first_not_of(separators, end);
  }
  return parts;
}

}  // namespace culprit
