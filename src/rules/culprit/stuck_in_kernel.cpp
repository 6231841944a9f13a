// The launcher found a worker in uninterruptible sleep.

#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/unanimous.hpp"

namespace culprit {
namespace {

/// A pid is unique only within a node, so prefer the ranks whose exits are in the same launcher's log.
std::optional<Rank> find_worker(const Job& job, const Report& report) {
  Unanimous<Rank> anywhere;
  Unanimous<Rank> in_file;
  for (Rank rank = 0; rank < job.size(); ++rank) {
    const RankRecord& record = job.ranks[rank];
    if (record.pid == report.as<WorkerStuck>().pid) {
      anywhere.state(rank);
      if (record.exit && record.exit->source.file == report.source.file) {
        in_file.state(rank);
      }
    }
  }
  return in_file.stated() ? in_file.value() : anywhere.value();
}

}  // namespace

Outcome<Finding> check_stuck_in_kernel(const Analysis& analysis) {
  const Job& job = analysis.job;
  Finding finding{.basis = Basis::witness, .cause = Cause::process_stall};
  std::vector<Rank> stuck;
  job.for_each<WorkerStuck>([&](std::optional<Rank>, const Report& report) {
    const std::optional<Rank> rank = find_worker(job, report);
    // A rank that waits in a hung collective can be just as hard to kill.
    if (report.as<WorkerStuck>().after_sigkill &&
        (!rank || analysis.fates[*rank] == Fate::waiting || !analysis.stuck)) {
      return;
    }
    if (rank) {
      stuck.push_back(*rank);
    }
    finding.shows_hang = finding.shows_hang || !report.as<WorkerStuck>().after_sigkill;
    finding.evidence.push_back(report.source);
  });
  if (finding.evidence.empty()) {
    return Declined{"the launcher found no worker stuck in the kernel that was not merely waiting"};
  }
  sort_unique(stuck);
  finding.notes.emplace_back(
      "A driver or a file system holds it. Do not use its host again before it has been checked.");
  const std::optional<NodeId> node = stuck.empty() ? std::nullopt : job.ranks[stuck.front()].node;
  if (stuck.size() == 1 || (node && 2 * stuck.size() <= job.nodes[*node].ranks.size())) {
    finding.culprits = stuck;
    finding.summary = fmt::format("{} {} stuck in the kernel, in uninterruptible sleep", who(job, stuck),
                                  agree(stuck, "was", "were"));
    return finding;
  }
  finding.conclusive = true;
  finding.suspects = stuck;
  if (const std::string host = stuck.empty() ? "" : job.ranks[stuck.front()].host; !host.empty()) {
    finding.hosts = {host};
  }
  finding.summary = fmt::format("{} stuck in the kernel, in uninterruptible sleep",
                                stuck.empty() ? "a worker was" : who(job, stuck) + " were");
  return finding;
}

}  // namespace culprit
