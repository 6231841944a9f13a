#pragma once

#include "rules/common/finding.hpp"

namespace culprit {

/// The fallback finding: describes how the job ended when no culprit rule's finding is used.
Finding describe_ending(const Analysis& analysis, Failure failure);

}  // namespace culprit
