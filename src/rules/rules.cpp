#include "rules/rules.hpp"

#include <array>

#include "util/ranges.hpp"

namespace culprit {

#define RULE(name, check) std::optional<Finding> check(const Analysis& analysis);
#include "rules/rules.def"

std::span<const Rule> all_rules() {
  static constexpr std::array rules = {
#define RULE(name, check) Rule{name, check},
#include "rules/rules.def"
  };
  return rules;
}

std::vector<Finding> run_rules(const Analysis& analysis) {
  std::vector<Finding> findings;
  for (const Rule& rule : all_rules()) {
    if (std::optional<Finding> finding = rule.check(analysis)) {
      finding->rule = rule.name;
      sort_unique(finding->culprits);
      sort_unique(finding->suspects);
      findings.push_back(std::move(*finding));
    }
  }
  return findings;
}

}  // namespace culprit
