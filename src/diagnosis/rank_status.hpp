#pragma once

#include <vector>

#include "analysis/analysis.hpp"

namespace culprit {

/// Each rank's fate and stall depths.
std::vector<RankStatus> describe_ranks(const Analysis& analysis, const std::vector<Rank>& culprits, unsigned threads);

}  // namespace culprit
