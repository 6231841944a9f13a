// The job's rendezvous, or the set-up of a communicator, timed out.

#include "rules/common/finding.hpp"

namespace culprit {

Outcome<FailureFinding> check_setup_timeout(const Analysis& analysis, const Finding* /*culprit*/) {
  if (analysis.alarms.timeouts.empty() && !analysis.alarms.setup_timeouts.empty()) {
    return FailureFinding{Failure::init_timeout, "the rendezvous, the store or a communicator timed out"};
  }
  return Declined{"no set-up timed out, or a collective did too"};
}

}  // namespace culprit
