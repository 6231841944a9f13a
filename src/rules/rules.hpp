#pragma once

// One rule a file, with a page in docs/rules/. A rule reads the Analysis, and does not see the other rules.

#include <span>
#include <string_view>

#include "rules/common/finding.hpp"

namespace culprit {

template <typename Check>
struct Rule {
  std::string_view name;
  Check* check = nullptr;
};

using CulpritCheck = Outcome<Finding>(const Analysis& analysis);

/// `culprit` is the verdict's answer to who held the job up, if it has one.
using FailureCheck = Outcome<FailureFinding>(const Analysis& analysis, const Finding* culprit);

/// `rank` is the verdict's first culprit.
using CauseCheck = Outcome<CauseFinding>(const Analysis& analysis, FirstCulprit culprit);

std::span<const Rule<CulpritCheck>> culprit_rules();
std::span<const Rule<FailureCheck>> failure_rules();
std::span<const Rule<CauseCheck>> cause_rules();

}  // namespace culprit
