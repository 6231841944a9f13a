// The monitor thread answers a dump signal whatever the main thread does, so a silent rank is frozen or gone.

#include "rules/common/finding.hpp"

namespace culprit {

Outcome<CauseFinding> check_unanswered_signal(const Analysis& analysis, FirstCulprit culprit) {
  if (analysis.fates[culprit.rank] != Fate::silent) {
    return Declined{"the rank was not silent"};
  }
  if (analysis.job.find<DumpSignal>() == nullptr) {
    return Declined{"no rank was told to dump"};
  }
  if (first_report<DumpSignal>(analysis.job.ranks[culprit.rank].reports) != nullptr) {
    return Declined{"the rank answered the signal to dump"};
  }
  if (!analysis.job.ranks[culprit.rank].exit) {
    return CauseFinding{Cause::unknown,
                        culprit.it() + " did not answer the signal to dump, so it had died or was frozen."};
  }
  if (analysis.alarms.settled) {
    return CauseFinding{Cause::process_stall, culprit.it() + " was alive, but did not answer the signal to dump."};
  }
  return Declined{"the job was ended before the rank could answer"};
}

}  // namespace culprit
