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
  std::optional<std::string> rule;  ///< The one that tells the story.
  Finding finding;                  ///< That rule's, joined by the cause and by what the hosts' files add.
  std::vector<Decision> decisions;
};

/// Runs every rule, and chooses who held the job up, what ended it, and why. docs/verdict.md gives the order.
Verdict reach_verdict(const Analysis& analysis);

}  // namespace culprit
