// The rank's application was still writing well after the others had timed out.

#include "rules/common/finding.hpp"
#include "timeline/order.hpp"

namespace culprit {

Outcome<CauseFinding> check_spoke_late(const Analysis& analysis, Rank rank) {
  if (analysis.fates[rank] != Fate::silent) {
    return Declined{"the rank was not silent"};
  }
  if (spoke_after_timeouts(analysis.alarms, analysis.job.ranks[rank])) {
    return CauseFinding{Cause::straggler, "It was still at work after the others had timed out.",
                        *analysis.job.ranks[rank].last_line};
  }
  return Declined{"the rank wrote nothing after the timeout"};
}

}  // namespace culprit
