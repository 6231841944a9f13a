// A rank that catches an error and skips the batch is out of step from then on.

#include "rules/common/failures.hpp"
#include "rules/common/finding.hpp"
#include "timeline/order.hpp"

namespace culprit {

Outcome<CauseFinding> check_skipped_batch(const Analysis& analysis, FirstCulprit culprit) {
  const Report* error = last_own_error(analysis.job.ranks[culprit.rank].reports);
  // The mismatch shows only once the calls differ, which can take a few steps.
  constexpr std::uint32_t most_steps = 3;
  for (const SurvivedError& survived : analysis.job.survived) {
    if (error == nullptr && survived.report.source.rank == culprit.rank && survived.report.as<Raised>().cause &&
        survived.steps_after.value_or(most_steps + 1) <= most_steps) {
      error = &survived.report;
    }
  }
  if (error == nullptr) {
    return Declined{"the rank caught no error in its last steps"};
  }
  CauseFinding finding = from_error(*error, "it");
  finding.cause = finding.cause == Cause::out_of_memory ? finding.cause : Cause::collective_mismatch;
  finding.refines = Cause::collective_mismatch;
  return finding;
}

}  // namespace culprit
