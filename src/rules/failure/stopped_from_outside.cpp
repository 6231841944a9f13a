// A scheduler, a script or a person stopped the job.

#include <algorithm>

#include "model/endings.hpp"
#include "rules/common/finding.hpp"

namespace culprit {
namespace {

bool was_cancelled(const Analysis& analysis) {
  return find_cancellation(analysis.job) != nullptr ||
         std::ranges::any_of(analysis.alarms.fatal_errors, [](const Alarm& alarm) {
           return alarm.report->as<Raised>().kind.shows == Failure::cancelled;
         });
}

}  // namespace

Outcome<FailureFinding> check_stopped_from_outside(const Analysis& analysis, const Finding* /*culprit*/) {
  if (was_cancelled(analysis)) {
    return FailureFinding{Failure::cancelled, "the job was told to stop"};
  }
  return Declined{"nothing told the job to stop"};
}

}  // namespace culprit
