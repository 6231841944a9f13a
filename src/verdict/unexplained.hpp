#pragma once

#include "rules/common/finding.hpp"

namespace culprit {

/// What there is to say of a job about which no rule for the culprit has anything to say.
Finding describe_ending(const Analysis& analysis, Failure failure);

}  // namespace culprit
