// The rank was alive and issued nothing, so its host side was doing something else.

#include "rules/common/finding.hpp"

namespace culprit {

Outcome<CauseFinding> check_busy_elsewhere(const Analysis& analysis, FirstCulprit culprit) {
  if (analysis.fates[culprit.rank] != Fate::failed) {
    return CauseFinding{Cause::host_stall};
  }
  return Declined{"the rank raised or died"};
}

}  // namespace culprit
