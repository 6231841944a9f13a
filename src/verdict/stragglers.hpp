#pragma once

#include <vector>

#include "analysis/analysis.hpp"

namespace culprit {

/// By the dumps' times and, where those cannot show a slow GPU, by the GPUs' own clocks. The costliest first.
std::vector<Straggler> find_stragglers(const Analysis& analysis);

}  // namespace culprit
