#pragma once

#include <optional>
#include <vector>

#include "rules/common/finding.hpp"

namespace culprit {

/// Who: the strongest finding that names a culprit or explains the failure without one, joined by the culprits of its
/// equals. Failing that, the strongest that has anything to say.
std::optional<Finding> choose_finding(std::vector<Finding> findings);

Confidence confidence_of(const Finding& finding);

}  // namespace culprit
