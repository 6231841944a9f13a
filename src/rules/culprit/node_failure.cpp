// The scheduler or mpirun says that it lost a node.

#include <algorithm>

#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {

Outcome<Finding> check_node_failure(const Analysis& analysis) {
  const Job& job = analysis.job;
  Finding finding{.basis = Basis::witness, .cause = Cause::killed};
  std::vector<std::string> hosts;
  job.for_each<NodeFailure>([&](std::optional<Rank>, const Report& report) {
    const std::string& host = report.as<NodeFailure>().host;
    if (std::ranges::find(hosts, host) != hosts.end()) {
      return;
    }
    const std::vector<Rank> ranks = ranks_on(job, host);
    // A node whose ranks reported the timeout was alive then, and went down afterwards.
    const bool was_alive = std::ranges::any_of(
        ranks, [&](Rank rank) { return first_report<Timeout>(job.ranks[rank].reports) != nullptr; });
    if (!was_alive) {
      hosts.push_back(host);
      append(finding.culprits, ranks);
      if (ranks.empty()) {
        finding.hosts.push_back(host);
      }
      finding.evidence.push_back(report.source);
    }
  });
  if (hosts.empty()) {
    return Declined{"the scheduler lost no node that was in use"};
  }
  sort_unique(finding.culprits);
  finding.summary = hosts.size() == 1 ? fmt::format("node {} failed", hosts.front())
                                      : fmt::format("node {} and {} failed", hosts.front(),
                                                    hosts.size() == 2 ? hosts.back() : "several more");
  if (!finding.culprits.empty()) {
    finding.summary +=
        fmt::format(", and took {} with {}", name_ranks(finding.culprits), hosts.size() == 1 ? "it" : "them");
  }
  return finding;
}

}  // namespace culprit
