#pragma once

#include "action/table.hpp"
#include "rules/common/finding.hpp"

namespace culprit {

/// What the table of actions needs to know. The diagnosis must have its culprits and stragglers.
Situation describe_situation(const Analysis& analysis, const Finding& finding, const Diagnosis& diagnosis);

}  // namespace culprit
