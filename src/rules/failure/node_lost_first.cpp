// The scheduler lost a node before anything had timed out.

#include <algorithm>

#include "rules/common/finding.hpp"

namespace culprit {

Outcome<FailureFinding> check_node_lost_first(const Analysis& analysis, const Finding* /*culprit*/) {
  const Report* lost = analysis.job.find<NodeFailure>();
  const auto came_before = [&](const Alarm& alarm) { return alarm.report->source.precedes(lost->source); };
  if (lost != nullptr && std::ranges::none_of(analysis.alarms.timeouts, came_before)) {
    return FailureFinding{Failure::rank_crash, "the scheduler lost a node before anything timed out"};
  }
  return Declined{"no node was lost before a timeout"};
}

}  // namespace culprit
