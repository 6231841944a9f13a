// The rank never issued the operation, and went on training.

#include "rules/common/finding.hpp"

namespace culprit {

Outcome<CauseFinding> check_skipped_operation(const Analysis& analysis, FirstCulprit culprit) {
  if (analysis.fates[culprit.rank] == Fate::running) {
    return CauseFinding{Cause::collective_mismatch, culprit.it() + " skipped that operation and went on training."};
  }
  return Declined{"the rank did not train on"};
}

}  // namespace culprit
