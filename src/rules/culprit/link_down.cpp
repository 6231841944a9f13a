// A host's own files show its network link going down as the job stopped.

#include <algorithm>

#include "rules/common/citations.hpp"
#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {

Outcome<Finding> check_link_down(const Analysis& analysis) {
  const Job& job = analysis.job;
  Finding finding{.basis = Basis::witness, .cause = Cause::fabric, .conclusive = true};
  for (const HostSign& sign : analysis.host_signs) {
    // A link that fails after the job has stalled is not the cause, and a single-host job needs no network.
    if (sign.kind == HostSign::Kind::link_down && sign.counts() && sign.when != HostSign::When::wait &&
        sign.host->ranks.size() < job.ranks.size() &&
        (finding.signs.empty() || sign.when == finding.signs.front()->when)) {
      finding.signs.push_back(&sign);
    }
  }
  // A broken link leaves every rank waiting. A rank that was not waiting was absent for some other reason.
  const bool someone_was_absent =
      !analysis.alarms.comm_error_first && std::ranges::any_of(analysis.graph.ends, [&](Rank rank) {
        return analysis.fates[rank] != Fate::unknown && analysis.fates[rank] != Fate::stopped;
      });
  if (finding.signs.empty() || someone_was_absent) {
    return Declined{"no host file shows a link going down while every rank waited"};
  }
  const HostSign& first = *finding.signs.front();
  finding.indirect = !first.is_direct();
  finding.shows_hang = first.is_direct() && !analysis.graph.stalls.empty();
  if (finding.signs.size() > 1) {
    finding.summary = fmt::format("{} lost a network link together, which points to a switch that they share",
                                  counted(finding.signs.size(), "host"));
  } else {
    if (const std::optional<Rank> rank = only_rank_on(job, first.host->name)) {
      finding.culprits = {*rank};
    } else {
      finding.hosts = {first.host->name};
    }
    finding.summary = fmt::format("host {} {}", describe_sign(job, first),
                                  first.when == HostSign::When::onset ? "as the job stopped" : "during the job");
  }
  add_evidence(finding.evidence, cite_first_stall(analysis));
  return finding;
}

}  // namespace culprit
