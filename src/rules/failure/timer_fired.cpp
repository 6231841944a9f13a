// An operation waited for as long as it was allowed to.

#include "rules/common/finding.hpp"

namespace culprit {

Outcome<FailureFinding> check_timer_fired(const Analysis& analysis, const Finding* /*culprit*/) {
  if (analysis.alarms.timer_fired) {
    return FailureFinding{Failure::watchdog_timeout, "an operation ran past its timeout"};
  }
  return Declined{"nothing timed out"};
}

}  // namespace culprit
