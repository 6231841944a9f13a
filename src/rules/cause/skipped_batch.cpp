// A rank that catches an error and skips the batch is out of step from then on.

#include "rules/common/errors.hpp"
#include "rules/common/finding.hpp"

namespace culprit {

Outcome<CauseFinding> check_skipped_batch(const Analysis& analysis, Rank rank) {
  const Report* error = last_own_error(analysis.job.ranks[rank].reports);
  if (error == nullptr || !precedes_timeouts(analysis, *error)) {
    return Declined{"the rank caught no error in its last steps"};
  }
  CauseFinding finding = from_error(*error, "it");
  finding.cause = finding.cause == Cause::out_of_memory ? finding.cause : Cause::collective_mismatch;
  finding.refines = Cause::collective_mismatch;
  return finding;
}

}  // namespace culprit
