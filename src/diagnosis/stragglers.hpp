#pragma once

#include <vector>

#include "analysis/analysis.hpp"

namespace culprit {

/// Finds stragglers by the dumps' times or, where those cannot show a slow GPU, by GPU clocks. The costliest first.
void add_stragglers(const Analysis& analysis, Diagnosis& diagnosis);

}  // namespace culprit
