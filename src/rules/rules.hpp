// One rule a file, with a page in docs/rules/. A rule reads the Analysis, and does not see the other rules.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "rules/common/finding.hpp"

namespace culprit {

struct Rule {
  std::string_view name;
  std::optional<Finding> (*check)(const Analysis&);
};

std::span<const Rule> all_rules();

std::vector<Finding> run_rules(const Analysis& analysis);

}  // namespace culprit
