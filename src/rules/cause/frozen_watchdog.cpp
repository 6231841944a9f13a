// The rank's own watchdog thread was stuck.

#include "rules/common/finding.hpp"

namespace culprit {

Outcome<CauseFinding> check_frozen_watchdog(const Analysis& analysis, Rank rank) {
  const Report* stuck = first_report<WatchdogStuck>(analysis.job.ranks[rank].reports);
  if (stuck != nullptr && analysis.fates[rank] == Fate::frozen) {
    return CauseFinding{Cause::process_stall, "Its watchdog thread was stuck too.", stuck->source};
  }
  return Declined{"the rank's watchdog thread was not stuck"};
}

}  // namespace culprit
