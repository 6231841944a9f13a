#pragma once

#include <vector>

#include "analysis/analysis.hpp"

namespace culprit {

/// The waits that lead to `roots`, the nearest first. Each rank appears once, in its shortest chain.
std::vector<WaitLink> trace_waits(const Analysis& analysis, const std::vector<Rank>& roots);

}  // namespace culprit
