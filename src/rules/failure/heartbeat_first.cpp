// The heartbeat monitor found a watchdog thread stuck before anything had timed out.

#include "rules/common/finding.hpp"

namespace culprit {

Outcome<FailureFinding> check_heartbeat_first(const Analysis& analysis, const Finding* /*culprit*/) {
  if (analysis.alarms.watchdog_stuck_first) {
    return FailureFinding{Failure::heartbeat_stall, "a watchdog thread was stuck before anything timed out"};
  }
  return Declined{"no watchdog thread was stuck before a timeout"};
}

}  // namespace culprit
