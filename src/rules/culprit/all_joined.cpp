// The chain of waits ends in an operation that every member joined, so no rank can be named.

#include <algorithm>

#include "rules/common/citations.hpp"
#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {

Outcome<Finding> check_all_joined(const Analysis& analysis) {
  const Job& job = analysis.job;
  const WaitGraph& graph = analysis.graph;
  if (!analysis.stuck || graph.stalls.empty() || !graph.ends.empty()) {
    return Declined{"the waits do not end in an operation that lacks nobody"};
  }
  const auto is_full = [](const Stall& stall) { return stall.has_every_member() && stall.finished.empty(); };
  const auto found = std::ranges::find_if(graph.stalls, is_full);
  const Stall& stall = found != graph.stalls.end() ? *found : graph.stalls.front();
  Finding finding{.basis = Basis::none, .cause = Cause::unknown};
  add_evidence(finding.evidence, cite_operation(job, stall.first));
  if (found == graph.stalls.end()) {
    finding.summary =
        fmt::format("cannot tell who held up {}: every rank in these files was waiting", name_stall(job, stall));
    return finding;
  }
  add_evidence(finding.evidence, cite_entry(job, stall.joined.back()));
  const bool all_started = std::ranges::all_of(stall.joined, &Member::has_started);
  if (all_started) {
    finding.basis = Basis::elimination;
    finding.cause = Cause::fabric;
    finding.conclusive = true;
    finding.summary =
        fmt::format("every member started {} and none finished it, which points to the fabric", name_stall(job, stall));
    finding.notes.emplace_back("A wrong root or split size, which the recorder does not keep, would look the same.");
    return finding;
  }
  // Where the waits of many ranks end in one small group, the fault lies there.
  if (stall.joined.size() < job.ranks.size()) {
    for (const Stall& other : graph.stalls) {
      append(finding.suspects, is_full(other) ? ranks_of(other.joined) : std::vector<Rank>());
    }
  }
  const bool knows_members = job.world_size_stated || !job.groups[stall.first.operation->group].is_default;
  finding.summary = fmt::format("cannot tell why {} never finished: every {} had issued it alike",
                                name_stall(job, stall), knows_members ? "member" : "rank in these files");
  finding.notes.emplace_back(knows_members
                                 ? "A stalled GPU and a failed link look the same unless the recorder's timing is on."
                                 : "The job may have had more ranks than these; else a GPU stalled, or a link failed.");
  return finding;
}

}  // namespace culprit
