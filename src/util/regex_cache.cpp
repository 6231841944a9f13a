#include "util/regex_cache.hpp"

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
  if (!takes_digits_alike_) {
    return regex_.find(text);
  }
  const auto& entry = shapes_.find(text, [&](std::string_view shape, auto& groups) { groups = regex_.find(shape); });
  std::optional<Regex::Groups> groups = entry.result;
  if (groups) {
    for (std::string_view& group : *groups) {
      group = group.data() == nullptr ? group : text.substr(group.data() - entry.text.data(), group.size());
    }
  }
  return groups;
}

}  // namespace culprit
