// The rank finished its step, but only after a peer's timeout had sent the dump signal.

#include "rules/common/finding.hpp"
#include "timeline/order.hpp"

namespace culprit {

Outcome<CauseFinding> check_stepped_after_signal(const Analysis& analysis, Rank rank) {
  if (const Report* step = step_after_signal(analysis.job.ranks[rank])) {
    return CauseFinding{Cause::straggler, "It did arrive, after the timeout had already doomed the job.", step->source};
  }
  return Declined{"the rank made no step after the signal to dump"};
}

}  // namespace culprit
