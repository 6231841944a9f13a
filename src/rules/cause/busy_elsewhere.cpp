// The rank was alive and issued nothing, so its host side was doing something else.

#include "rules/common/finding.hpp"

namespace culprit {

Outcome<CauseFinding> check_busy_elsewhere(const Analysis& analysis, Rank rank) {
  if (analysis.fates[rank] != Fate::failed) {
    return CauseFinding{Cause::host_stall};
  }
  return Declined{"the rank raised or died"};
}

}  // namespace culprit
