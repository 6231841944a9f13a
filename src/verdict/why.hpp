#pragma once

#include "rules/common/finding.hpp"

namespace culprit {

/// Why: gives a finding that has a culprit its cause, from that rank's own exception, signal or last lines.
void explain_culprit(const Analysis& analysis, Finding& finding);

}  // namespace culprit
