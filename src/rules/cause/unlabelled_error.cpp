// An error that names no rank came last, in a file that the rank shares.

#include "rules/common/errors.hpp"
#include "rules/common/finding.hpp"

namespace culprit {

Outcome<CauseFinding> check_unlabelled_error(const Analysis& analysis, Rank rank) {
  const Job& job = analysis.job;
  const Report* error = last_own_error(job.unattributed);
  if (error != nullptr && !job.ranks[rank].has_own_log && precedes_timeouts(analysis, *error) &&
      !was_survived(analysis, *error) && job.find<Progress>() != nullptr) {
    return from_error(*error, "a process that the log does not name");
  }
  return Declined{"no unlabelled error follows the last step"};
}

}  // namespace culprit
