// A process raised or died before anything had timed out.

#include <algorithm>

#include "model/endings.hpp"
#include "rules/common/finding.hpp"

namespace culprit {
namespace {

/// A rank that raised and then hung until the launcher stopped it is no crash if its peers timed out: the timeout ended
/// the job.
bool ended_by_crash(const Analysis& analysis) {
  return std::ranges::any_of(analysis.own_failures, [&](const OwnFailure& failure) {
    const bool lingered = failure.rank && failure.exit == nullptr && analysis.job.ranks[*failure.rank].exit;
    return failure.certain && !(lingered && analysis.alarms.timer_fired);
  });
}

}  // namespace

Outcome<FailureFinding> check_crash_first(const Analysis& analysis, const Finding* /*culprit*/) {
  const Report* launcher = find_launcher_error(analysis.job);
  if (ended_by_crash(analysis) ||
      (launcher != nullptr && launcher->as<LauncherError>().error.cause && !analysis.alarms.timer_fired)) {
    return FailureFinding{Failure::rank_crash, "a process raised or died before anything timed out"};
  }
  return Declined{"no process is shown to have died first"};
}

}  // namespace culprit
