// A rank ended without an error while the others still needed it.

#include <algorithm>

#include "rules/common/citations.hpp"
#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {

Outcome<Finding> check_early_exit(const Analysis& analysis) {
  const Job& job = analysis.job;
  Finding finding{.basis = Basis::own_record, .culprits = analysis.ends_with(Fate::left), .cause = Cause::early_exit};
  const Stall* stall = stall_awaiting(analysis, finding.culprits);
  // Where most ranks have left, it is the few that stayed who are out of step.
  const auto waiting = static_cast<std::size_t>(std::ranges::count(analysis.fates, Fate::waiting));
  const bool is_pair = job.world_size_stated && job.size() == 2;
  if (stall == nullptr || finding.culprits.size() > waiting || (waiting < 2 && !is_pair)) {
    return Declined{"no rank ended cleanly while most others waited for it"};
  }
  const RankRecord& record = job.ranks[finding.culprits.front()];
  finding.summary = fmt::format("{} exited without an error, and so never joined {}", who(job, finding.culprits),
                                name_stall(job, *stall));
  add_evidence(finding.evidence, cite_operation(job, stall->first));
  if (const Report* finished = first_report<Finished>(record.reports)) {
    finding.evidence.push_back(finished->source);
  } else {
    finding.indirect = true;
  }
  if (record.exit) {
    finding.notes.emplace_back("The launcher did not signal it, nor list it as failed: it exited with status 0.");
    finding.evidence.push_back(record.exit->source);
  }
  return finding;
}

}  // namespace culprit
