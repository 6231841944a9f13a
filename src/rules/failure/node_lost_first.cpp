// The scheduler lost a node before anything had timed out.

#include "rules/common/finding.hpp"

namespace culprit {

Outcome<FailureFinding> check_node_lost_first(const Analysis& analysis, const Finding* /*culprit*/) {
  const Report* lost = analysis.job.find<NodeFailure>();
  if (lost != nullptr && lost->source.phase == Phase::incident) {
    return FailureFinding{Failure::rank_crash, "the scheduler lost a node before anything timed out"};
  }
  return Declined{"no node was lost before a timeout"};
}

}  // namespace culprit
