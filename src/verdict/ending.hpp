#pragma once

#include <optional>
#include <vector>

#include "rules/common/finding.hpp"

namespace culprit {

/// What ended the job: the first cause, not the loudest or the last line.
Failure find_failure(const Analysis& analysis, const std::optional<Finding>& finding);

/// The errors that announced this failure, the first one first.
const std::vector<Alarm>& alarms_of(const Analysis& analysis, Failure failure);

Timeline find_timeline(const Analysis& analysis, Failure failure, const std::vector<Rank>& culprits);

}  // namespace culprit
