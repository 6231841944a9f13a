// A node's log just stops, launcher and all, while the other nodes go on to fail.

#include <algorithm>
#include <utility>

#include "rules/common/citations.hpp"
#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {

Outcome<Finding> check_lost_node(const Analysis& analysis) {
  const Job& job = analysis.job;
  const bool others_failed = analysis.alarms.timer_fired || !analysis.alarms.comm_errors.empty();
  // A node whose peers crashed is stopped by the scheduler, often too abruptly to say so.
  if (!others_failed || !analysis.own_failures.empty()) {
    return Declined{"no timeout or connection error came without a crash before it"};
  }
  std::vector<bool> sent_signal(job.ranks.size());
  job.for_each<DumpSignal>([&](std::optional<Rank>, const Report& report) {
    if (const std::optional<Rank> sender = report.as<DumpSignal>().sender; sender && *sender < job.size()) {
      sent_signal[*sender] = true;
    }
  });
  Finding finding{.basis = Basis::witness, .cause = Cause::killed, .indirect = true};
  std::size_t lost = 0;
  for (const Node& node : job.nodes) {
    const bool all_silent = std::ranges::all_of(node.ranks, [&](Rank rank) {
      return (analysis.fates[rank] == Fate::silent || analysis.fates[rank] == Fate::unknown) &&
             first_report<DumpSignal>(job.ranks[rank].reports) == nullptr && !sent_signal[rank];
    });
    if (node.log_stops_at && all_silent) {
      append(finding.culprits, node.ranks);
      if (++lost == 1) {
        finding.evidence.push_back(*node.log_stops_at);
      }
    }
  }
  if (lost == 0) {
    return Declined{"no node's log stops without an ending"};
  }
  add_evidence(finding.evidence, cite_first_stall(analysis));
  const std::string ranks = who(job, finding.culprits);
  // After an error the job is torn down at once, and nodes that were only waiting stop in the same way.
  if (lost > 1 && (!analysis.alarms.settled || 2 * lost > job.nodes.size())) {
    finding.suspects = std::exchange(finding.culprits, {});
    finding.cause = Cause::unknown;
    finding.summary = fmt::format("cannot tell which node failed: the logs of {} all stop without an error", ranks);
  } else {
    finding.summary = fmt::format("{} vanished: the log stops with no error, and no word from the launcher", ranks);
  }
  return finding;
}

}  // namespace culprit
