// The rank said that it had come to the end of its work.

#include "rules/common/finding.hpp"
#include "timeline/order.hpp"

namespace culprit {

Outcome<CauseFinding> check_work_finished(const Analysis& analysis, Rank rank) {
  if (const Report* finished = finished_in_time(analysis.job.ranks[rank])) {
    return CauseFinding{Cause::early_exit, "It had come to the end of its work.", finished->source};
  }
  return Declined{"the rank did not say that it had finished"};
}

}  // namespace culprit
