#pragma once

#include <vector>

#include "rules/common/finding.hpp"

namespace culprit {

/// Adds what the hosts' files say of the culprit, which may change the cause; and, as leads, what they say of others.
void add_host_evidence(const Analysis& analysis, Failure failure, Finding& finding);

}  // namespace culprit
