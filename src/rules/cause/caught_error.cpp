// The rank caught an error, and training never went on after it.

#include "rules/common/failures.hpp"
#include "rules/common/finding.hpp"
#include "timeline/order.hpp"

namespace culprit {

Outcome<CauseFinding> check_caught_error(const Analysis& analysis, FirstCulprit culprit) {
  const Report* error = last_own_error(analysis.job.ranks[culprit.rank].reports);
  if (error != nullptr) {
    return from_error(*error, "it");
  }
  return Declined{"the rank logged no error of its own since the last step"};
}

}  // namespace culprit
