// A rank's own dump or counters show that it never issued the operation that the others wait in, and that it is not
// waiting itself.

#include <algorithm>

#include "rules/common/citations.hpp"
#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {

Outcome<Finding> check_absent_rank(const Analysis& analysis) {
  const Job& job = analysis.job;
  if (!analysis.stuck) {
    return Declined{"nothing shows that the job was stuck"};
  }
  std::vector<bool> is_absent(job.ranks.size());
  for (const Stall& stall : analysis.graph.stalls) {
    for (const Rank rank : stall.absent) {
      is_absent[rank] = true;
    }
  }
  // The counters in a dump signal's line cover only the default group, so the rank may be waiting in another. If
  // several ranks seem idle, one may be waiting for another in a group with a longer timeout.
  const bool signals_suffice = !job.has_subgroups || analysis.graph.ends.size() == 1;
  Finding finding{.basis = Basis::own_record};
  for (const Rank rank : analysis.graph.ends) {
    const Fate fate = analysis.fates[rank];
    const bool has_dump = job.ranks[rank].dump != nullptr;
    const bool has_record = fate == Fate::idle || (has_dump && (fate == Fate::running || fate == Fate::frozen));
    if (is_absent[rank] && has_record && (has_dump || signals_suffice)) {
      finding.culprits.push_back(rank);
      finding.indirect = finding.indirect || (!has_dump && job.has_subgroups);
    }
  }
  const Stall* stall = stall_awaiting(analysis, finding.culprits);
  if (stall == nullptr) {
    return Declined{"no rank's dump or counters show it missing from an operation"};
  }
  finding.summary = describe_absence(analysis, finding.culprits, *stall);
  const std::vector<Rank> unseen =
      filtered(stall->unknown, [&](Rank rank) { return analysis.fates[rank] == Fate::unknown; });
  if (!unseen.empty() && !stall->has_unknown_members) {
    finding.notes.push_back(fmt::format("Nothing here shows whether {} joined it.", name_ranks(unseen)));
  }
  add_evidence(finding.evidence, cite_operation(job, stall->first));
  append(finding.evidence, cite_last_state(job, finding.culprits.front()));
  if (finding.culprits.size() > 1) {
    append(finding.evidence, cite_last_state(job, finding.culprits.back()));
  }
  return finding;
}

}  // namespace culprit
