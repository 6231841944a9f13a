// The rank finished its step after the timeout had doomed the job.

#include "rules/common/finding.hpp"

namespace culprit {

Outcome<CauseFinding> check_stepped_after_signal(const Analysis& analysis, Rank rank) {
  const RankRecord& record = analysis.job.ranks[rank];
  const Report* signal = first_report<DumpSignal>(record.reports);
  for (const Report& report : record.reports) {
    // Output is buffered, so a line that follows the signal must be dated after it too.
    if (is_any<Progress>(report.event) && signal != nullptr && signal->source.precedes(report.source) &&
        is_later(report.source.time, signal->source.time)) {
      return CauseFinding{Cause::straggler, "It did arrive, after the timeout had already doomed the job.",
                          report.source};
    }
  }
  return Declined{"the rank made no step after the signal to dump"};
}

}  // namespace culprit
