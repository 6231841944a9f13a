#include "rules/rules.hpp"

#include <array>

namespace culprit {

#define CULPRIT_RULE(name, check) CulpritCheck check;
#define FAILURE_RULE(name, check) FailureCheck check;
#define CAUSE_RULE(name, check) CauseCheck check;
#include "rules/rules.def"

std::span<const Rule<CulpritCheck>> culprit_rules() {
  static constexpr std::array rules = {
#define CULPRIT_RULE(name, check) Rule<CulpritCheck>{name, check},
#define FAILURE_RULE(name, check)
#define CAUSE_RULE(name, check)
#include "rules/rules.def"
  };
  return rules;
}

std::span<const Rule<FailureCheck>> failure_rules() {
  static constexpr std::array rules = {
#define CULPRIT_RULE(name, check)
#define FAILURE_RULE(name, check) Rule<FailureCheck>{name, check},
#define CAUSE_RULE(name, check)
#include "rules/rules.def"
  };
  return rules;
}

std::span<const Rule<CauseCheck>> cause_rules() {
  static constexpr std::array rules = {
#define CULPRIT_RULE(name, check)
#define FAILURE_RULE(name, check)
#define CAUSE_RULE(name, check) Rule<CauseCheck>{name, check},
#include "rules/rules.def"
  };
  return rules;
}

}  // namespace culprit
