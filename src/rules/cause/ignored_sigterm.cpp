// The rank was silent, and the launcher had to kill it.

#include "rules/common/finding.hpp"

namespace culprit {

Outcome<CauseFinding> check_ignored_sigterm(const Analysis& analysis, FirstCulprit culprit) {
  if (analysis.fates[culprit.rank] != Fate::silent) {
    return Declined{"the rank was not silent"};
  }
  const std::optional<Exit>& exit = analysis.job.ranks[culprit.rank].exit;
  if (exit && exit->kind == Exit::Kind::forced) {
    return CauseFinding{Cause::process_stall, culprit.it() + " ignored the launcher's SIGTERM, and had to be killed.",
                        exit->source};
  }
  return Declined{"the launcher did not have to kill the rank"};
}

}  // namespace culprit
