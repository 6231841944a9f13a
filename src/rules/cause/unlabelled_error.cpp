// An error that names no rank came last, in a file that the rank shares.

#include "rules/common/failures.hpp"
#include "rules/common/finding.hpp"
#include "timeline/order.hpp"

namespace culprit {

Outcome<CauseFinding> check_unlabelled_error(const Analysis& analysis, FirstCulprit culprit) {
  const Job& job = analysis.job;
  const Report* error = last_own_error(job.unattributed);
  if (error != nullptr && !job.ranks[culprit.rank].has_own_log && job.find<Progress>() != nullptr) {
    return from_error(*error, "a process that the log does not name");
  }
  return Declined{"no unlabelled error follows the last step"};
}

}  // namespace culprit
