#pragma once

#include <vector>

#include "analysis/analysis.hpp"

namespace culprit {

/// By the dumps' times and, where those cannot show a slow GPU, by the GPUs' own clocks. The costliest first.
void add_stragglers(const Analysis& analysis, Diagnosis& diagnosis);

}  // namespace culprit
