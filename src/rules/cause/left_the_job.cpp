// The rank exited without an error.

#include "rules/common/finding.hpp"

namespace culprit {

Outcome<CauseFinding> check_left_the_job(const Analysis& analysis, FirstCulprit culprit) {
  if (analysis.fates[culprit.rank] == Fate::left) {
    return CauseFinding{Cause::early_exit};
  }
  return Declined{"the rank did not exit cleanly"};
}

}  // namespace culprit
