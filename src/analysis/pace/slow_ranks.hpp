#pragma once

#include <vector>

#include "analysis/pace/lateness.hpp"

namespace culprit {

struct SlowRank {
  Lateness lateness;
  GroupId group = 0;  ///< Where it arises, or else costs most.
};

struct Pace {
  std::vector<SlowRank> slow;
  std::vector<bool> is_timed;  ///< By rank: the dumps would have shown a slow GPU.
};

/// The true stragglers. A rank that is late in one group only because it waited in another is left out.
Pace find_slow_ranks(const Job& job);

}  // namespace culprit
