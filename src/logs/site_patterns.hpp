#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/event.hpp"
#include "util/regex.hpp"

namespace culprit {

/// A message of the user's own, from --patterns. docs/messages.md has the file's format.
struct SitePattern {
  std::string name;
  std::string literal;
  std::optional<Regex> regex;
  Cause cause = Cause::unknown;
  bool fatal = false;
};

struct SiteMatch {
  Raised raised;
  std::optional<Rank> rank;
};

/// Throws InputError, with `file` and what is wrong in it.
std::vector<SitePattern> parse_site_patterns(std::string_view json, const std::string& file);

std::optional<SiteMatch> match_site_pattern(const std::vector<SitePattern>& patterns, std::string_view body);

}  // namespace culprit
