// The communication library reported an error before anything had timed out.

#include "rules/common/finding.hpp"

namespace culprit {

Outcome<FailureFinding> check_library_error_first(const Analysis& analysis, const Finding* /*culprit*/) {
  if (analysis.alarms.comm_error_first) {
    return FailureFinding{Failure::comm_error, "the communication library reported an error first"};
  }
  return Declined{"the communication library reported no error before a timeout"};
}

}  // namespace culprit
