// The rank's application was still writing well after the others had timed out.

#include "rules/common/finding.hpp"
#include "timeline/order.hpp"

namespace culprit {

Outcome<CauseFinding> check_spoke_late(const Analysis& analysis, FirstCulprit culprit) {
  if (analysis.fates[culprit.rank] != Fate::silent) {
    return Declined{"the rank was not silent"};
  }
  if (spoke_after_timeouts(analysis.alarms, analysis.job.ranks[culprit.rank])) {
    return CauseFinding{Cause::straggler, culprit.it() + " was still at work after the others had timed out.",
                        *analysis.job.ranks[culprit.rank].last_line};
  }
  return Declined{"the rank wrote nothing after the timeout"};
}

}  // namespace culprit
