#pragma once

#include <vector>

#include "analysis/waits/waits.hpp"

namespace culprit {

/// A rank that is still in a collective that another member has finished.
struct Laggard {
  Rank rank = 0;
  const Operation* operation = nullptr;
  Rank leader = 0;  ///< The member that got furthest.
  std::int64_t leader_finished = 0;
  bool dumped_earlier = false;  ///< The dumps' times explain it.
};

std::vector<Laggard> find_laggards(const Job& job, const std::vector<RankWaits>& waits);

/// Ranks whose dump is out of date: a peer has finished a collective that needs them, and that they never issued.
std::vector<Rank> find_outdated(const Job& job, const std::vector<RankWaits>& waits);

}  // namespace culprit
