// The rank finished its step, but only after a peer's timeout had sent the dump signal.

#include "rules/common/finding.hpp"
#include "timeline/order.hpp"

namespace culprit {

Outcome<CauseFinding> check_stepped_after_signal(const Analysis& analysis, FirstCulprit culprit) {
  if (const Report* step = step_after_signal(analysis.job.ranks[culprit.rank])) {
    return CauseFinding{Cause::straggler, culprit.it() + " did arrive, after the timeout had already doomed the job.",
                        step->source};
  }
  return Declined{"the rank made no step after the signal to dump"};
}

}  // namespace culprit
