// Rank 0 hosts the store, so if the store went away before the timeout, rank 0 had died.

#include "rules/common/finding.hpp"
#include "timeline/order.hpp"

namespace culprit {

Outcome<CauseFinding> check_store_went_away(const Analysis& analysis, FirstCulprit culprit) {
  if (analysis.fates[culprit.rank] != Fate::silent) {
    return Declined{"the rank was not silent"};
  }
  const Report* lost = analysis.job.find<StoreLost>();
  if (culprit.rank == 0 && !analysis.job.ranks[culprit.rank].exit && lost != nullptr &&
      is_dated_before_timeout(analysis.alarms, lost->source)) {
    return CauseFinding{Cause::killed, "The store, which it hosts, went away before the timeout.", lost->source};
  }
  return Declined{"no store that the rank hosts went away before the timeout"};
}

}  // namespace culprit
