// The rank said that it had come to the end of its work.

#include "rules/common/finding.hpp"
#include "timeline/order.hpp"

namespace culprit {

Outcome<CauseFinding> check_work_finished(const Analysis& analysis, FirstCulprit culprit) {
  if (const Report* finished = finished_in_time(analysis.job.ranks[culprit.rank])) {
    return CauseFinding{Cause::early_exit, culprit.it() + " had come to the end of its work.", finished->source};
  }
  return Declined{"the rank did not say that it had finished"};
}

}  // namespace culprit
