// The rank said that it had come to the end of its work.

#include "rules/common/errors.hpp"
#include "rules/common/finding.hpp"

namespace culprit {

Outcome<CauseFinding> check_work_finished(const Analysis& analysis, Rank rank) {
  const RankRecord& record = analysis.job.ranks[rank];
  const Report* signal = first_report<DumpSignal>(record.reports);
  for (const Report& report : record.reports) {
    const bool is_after_signal = signal != nullptr && signal->source.precedes(report.source);
    if (is_any<Finished>(report.event) && !is_after_signal && precedes_timeouts(analysis, report)) {
      return CauseFinding{Cause::early_exit, "It had come to the end of its work.", report.source};
    }
  }
  return Declined{"the rank did not say that it had finished"};
}

}  // namespace culprit
