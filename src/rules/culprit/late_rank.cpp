// A rank came, but only after its peers had waited out their timeout.

#include <algorithm>

#include "rules/common/citations.hpp"
#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {

Outcome<Finding> check_late_rank(const Analysis& analysis) {
  const Job& job = analysis.job;
  Finding finding{.basis = Basis::own_record, .culprits = analysis.ends_with(Fate::late), .cause = Cause::straggler};
  const Stall* stall = stall_awaiting(analysis, finding.culprits);
  if (!analysis.stuck || stall == nullptr) {
    return Declined{"no rank arrived after its peers had timed out"};
  }
  const Rank first = finding.culprits.front();
  const RankRecord& record = job.ranks[first];
  finding.summary = fmt::format("{} reached {} only after {} peers had timed out in it", who(job, finding.culprits),
                                name_stall(job, *stall), agree(finding.culprits, "its", "their"));
  add_evidence(finding.evidence, cite_operation(job, stall->first));
  if (record.late_report) {
    finding.evidence.push_back(record.reports[*record.late_report].source);
  }
  if (const Operation* operation = analysis.waits[first].late_operation) {
    add_evidence(finding.evidence, cite_entry(job, {first, operation}));
  }
  return finding;
}

}  // namespace culprit
