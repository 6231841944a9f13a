// The rank's own watchdog thread was stuck.

#include "rules/common/finding.hpp"

namespace culprit {

Outcome<CauseFinding> check_frozen_watchdog(const Analysis& analysis, FirstCulprit culprit) {
  const Report* stuck = first_report<WatchdogStuck>(analysis.job.ranks[culprit.rank].reports);
  if (stuck != nullptr && analysis.fates[culprit.rank] == Fate::frozen) {
    return CauseFinding{Cause::process_stall, culprit.its() + " watchdog thread was stuck too.", stuck->source};
  }
  return Declined{"the rank's watchdog thread was not stuck"};
}

}  // namespace culprit
