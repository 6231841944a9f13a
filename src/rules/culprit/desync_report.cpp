// PyTorch's desync report names ranks that never joined, and they are not waiting elsewhere.

#include <algorithm>

#include "rules/common/citations.hpp"
#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {

Outcome<Finding> check_desync_report(const Analysis& analysis) {
  const Job& job = analysis.job;
  // The report gives ranks within a group that it does not name. They are global only if the group spans the job.
  const std::vector<Stall>& stalls = analysis.graph.stalls;
  const bool members_are_known =
      stalls.size() == 1 || std::ranges::all_of(stalls, [&](const Stall& stall) {
        return stall.first.operation == nullptr || job.groups[stall.first.operation->group].complete;
      });
  int members = 0;
  Finding finding{.basis = Basis::witness};
  job.for_each<DesyncLine>([&](std::optional<Rank>, const Report& report) {
    const auto& line = report.as<DesyncLine>();
    for (const GroupRank position : line.ranks) {
      const Rank rank = index_of(position);
      members = std::max(members, rank + 1);
      if (line.lagging && rank < job.size() && analysis.fates[rank] != Fate::waiting) {
        finding.culprits.push_back(rank);
        finding.evidence.resize(1, report.source);
      }
    }
  });
  const bool has_subgroup_stall = std::ranges::any_of(stalls, [&](const Stall& stall) {
    const Operation* operation = stall.first.operation;
    return operation != nullptr && job.groups[operation->group].complete &&
           job.groups[operation->group].size < job.size();
  });
  sort_unique(finding.culprits);
  const Stall* stall = stall_awaiting(analysis, finding.culprits);
  if (stall == nullptr || !members_are_known || has_subgroup_stall || members < job.size()) {
    return Declined{"no desync report names a rank of the whole job"};
  }
  finding.summary = describe_absence(analysis, finding.culprits, *stall);
  finding.notes.emplace_back("PyTorch's desync report names it.");
  add_evidence(finding.evidence, cite_operation(job, stall->first));
  return finding;
}

}  // namespace culprit
