#include "util/regex_cache.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace culprit {
namespace {

/// Whether the pattern treats all digits alike. A digit in braces is a repeat count; any other may be matched.
bool names_no_digit(std::string_view pattern) {
  bool is_in_count = false;
  char previous = ' ';
  for (const char c : pattern) {
    is_in_count = (c == '{' && previous != '\\' && previous != 'x') || (is_in_count && (is_digit(c) || c == ','));
    if (is_digit(c) && !is_in_count) {
      return false;
    }
    previous = c;
  }
  return true;
}

}  // namespace

CachedRegex::CachedRegex(std::string_view pattern) : regex_(pattern), takes_digits_alike_(names_no_digit(pattern)) {}

std::optional<Regex::Groups> CachedRegex::find(std::string_view text) {
  const ShapeKey key = takes_digits_alike_ ? shape_key_of(text) : ShapeKey();
  if (key.shape == 0) {
    return regex_.find(text);
  }
  const std::optional<GroupPlaces>& places = matches_.find(key, [&](std::optional<GroupPlaces>& found) {
    found.reset();
    if (const std::optional<Regex::Groups> groups = regex_.find(text)) {
      std::ranges::transform(*groups, found.emplace().begin(), [&](std::string_view group) {
        return group.data() == nullptr ? Place()
                                       : Place{true, static_cast<std::uint16_t>(group.data() - text.data()),
                                               static_cast<std::uint16_t>(group.size())};
      });
    }
  });
  std::optional<Regex::Groups> groups;
  if (places) {
    std::ranges::transform(*places, groups.emplace().begin(), [&](const Place& place) {
      return place.took_part ? std::string_view(text.data() + place.start, place.size) : std::string_view();
    });
  }
  return groups;
}

}  // namespace culprit
