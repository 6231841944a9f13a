// A rank's CPU issued the operation, but its GPU never began it, though no earlier one was in the way.

#include <algorithm>

#include "rules/common/citations.hpp"
#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {

Outcome<Finding> check_gpu_never_started(const Analysis& analysis) {
  const Job& job = analysis.job;
  // Without TORCH_NCCL_ENABLE_TIMING, a kernel that has started and is waiting also shows as `scheduled`.
  const bool any_started = std::ranges::any_of(analysis.graph.stalls, [&](const Stall& stall) {
    return std::ranges::any_of(stall.joined, &Member::has_started);
  });
  if (!analysis.stuck || !any_started) {
    return Declined{"no dump with timing shows a stuck operation as started"};
  }
  Finding finding{.basis = Basis::own_record, .cause = Cause::gpu_stall};
  for (const Stall& stall : analysis.graph.stalls) {
    const auto started = std::ranges::find_if(stall.joined, &Member::has_started);
    const std::vector<Member> idle = filtered(stall.joined, [&](const Member& member) {
      const std::vector<const Operation*>& heads = analysis.waits[member.rank].operations;
      const bool is_oldest = !heads.empty() && heads.front() == member.operation && member.operation->ordered;
      return is_oldest && !member.has_started() &&
             (started != stall.joined.end() || job.ranks[member.rank].dump->traits.timing);
    });
    if (idle.empty()) {
      continue;
    }
    // GPUs that all stop short of one collective may be waiting for one another in a kernel that is not recorded.
    const bool stands_out =
        idle.size() == 1 || (started != stall.joined.end() && 2 * idle.size() <= stall.joined.size());
    const bool tells_the_story = finding.culprits.empty() && (stands_out || finding.suspects.empty());
    append(stands_out ? finding.culprits : finding.suspects, ranks_of(idle));
    if (tells_the_story) {
      finding.evidence.clear();
      finding.summary =
          fmt::format("{} issued {}, but {} never started it", who(job, ranks_of(idle)),
                      idle.front().operation->is_collective() ? name_stall(job, stall)
                                                              : name_operation(job, *idle.front().operation),
                      idle.size() == 1 ? "its GPU" : "their GPUs");
      add_evidence(finding.evidence, cite_entry(job, idle.front()));
      add_evidence(finding.evidence, started != stall.joined.end() ? cite_entry(job, *started) : std::nullopt);
    }
  }
  if (finding.summary.empty()) {
    return Declined{"every GPU started the operation that it is stuck in"};
  }
  return finding;
}

}  // namespace culprit
