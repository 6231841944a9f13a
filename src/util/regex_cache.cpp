#include "util/regex_cache.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace culprit {
namespace {

/// A digit between braces is a count of repeats. Any other may be matched as itself, or bound a range.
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

bool differ_only_in_digits(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) {
    return false;
  }
  // With no early exit, the compiler compares 16 bytes at a time.
  const auto shape_of = [](char c) { return static_cast<unsigned char>(c - '0') < 10 ? '0' : c; };
  char differences = 0;
  for (std::size_t index = 0; index < a.size(); ++index) {
    differences = static_cast<char>(differences | (shape_of(a[index]) ^ shape_of(b[index])));
  }
  return differences == 0;
}

}  // namespace

CachedRegex::CachedRegex(std::string_view pattern) : regex_(pattern), takes_digits_alike_(names_no_digit(pattern)) {}

std::optional<Regex::Groups> CachedRegex::find(std::string_view text) {
  constexpr std::size_t longest_remembered = 2048;
  if (!takes_digits_alike_ || text.empty() || text.size() > longest_remembered) {
    return regex_.find(text);
  }
  auto* entry = std::ranges::find_if(entries_, [&](const Entry& one) { return differ_only_in_digits(one.text, text); });
  if (entry == entries_.end()) {
    entry = &entries_.at(misses_++ % entries_.size());
    entry->text = text;
    entry->groups = regex_.find(entry->text);
  }
  std::optional<Regex::Groups> groups = entry->groups;
  if (groups) {
    for (std::string_view& group : *groups) {
      group = group.data() == nullptr ? group : text.substr(group.data() - entry->text.data(), group.size());
    }
  }
  return groups;
}

}  // namespace culprit
