#pragma once

#include <vector>

#include "analysis/hardware/host_signs.hpp"
#include "analysis/pace/motion.hpp"
#include "analysis/waits/own_failures.hpp"
#include "analysis/waits/wait_graph.hpp"

namespace culprit {

/// The plain tables that the rules read. They point into the Job, which must outlive them.
struct Analysis {
  const Job& job;
  Alarms alarms;
  std::vector<OwnFailure> own_failures;
  std::vector<RankWaits> waits;
  std::vector<Laggard> laggards;
  Motion motion;
  std::vector<Fate> fates;
  WaitGraph graph;
  std::vector<HostSign> host_signs;

  /// Whether the unfinished operations had been waiting for long. If an error cut them off in the middle of a step, it
  /// means nothing which ranks had reached them.
  bool stuck = false;

  /// The ends of the wait graph that have this fate.
  std::vector<Rank> ends_with(Fate fate) const;
};

/// The stall that points to the rank most directly.
const Stall* stall_awaiting(const Analysis& analysis, Rank rank);

/// The stall for the first of the ranks, if there is one.
inline const Stall* stall_awaiting(const Analysis& analysis, const std::vector<Rank>& ranks) {
  return ranks.empty() ? nullptr : stall_awaiting(analysis, ranks.front());
}

Analysis build_analysis(const Job& job, unsigned threads = 1);

}  // namespace culprit
