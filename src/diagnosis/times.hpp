#pragma once

#include <vector>

#include "analysis/analysis.hpp"
#include "culprit/diagnosis.hpp"

namespace culprit {

Timeline find_timeline(const Analysis& analysis, Failure failure, const std::vector<Rank>& culprits);

}  // namespace culprit
