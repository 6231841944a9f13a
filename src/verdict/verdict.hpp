#pragma once

#include <optional>
#include <string>
#include <vector>

#include "culprit/diagnosis.hpp"
#include "rules/common/finding.hpp"

namespace culprit {

struct Verdict {
  Failure failure = Failure::none;
  Confidence confidence = Confidence::low;
  std::optional<std::string> rule;  ///< The rule whose finding was chosen.
  Finding finding;                  ///< That rule's finding, plus the cause and the hosts' evidence.
  std::vector<Decision> decisions;
};

/// Runs every rule, and chooses who held the job up, what ended it, and why. docs/verdict.md gives the order.
Verdict reach_verdict(const Analysis& analysis);

}  // namespace culprit
