#pragma once

#include <vector>

#include "analysis/analysis.hpp"
#include "culprit/diagnosis.hpp"

namespace culprit {

/// Fills in the run's times and what its failure cost. docs/history.md says how each is measured.
void add_cost(const Analysis& analysis, const std::vector<Rank>& culprits, Diagnosis& diagnosis);

}  // namespace culprit
