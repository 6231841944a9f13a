// Processes failed by themselves, but no rank stands out: most failed alike, or the error names no rank.

#include <algorithm>

#include "rules/common/failures.hpp"
#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {

Outcome<Finding> check_shared_failure(const Analysis& analysis) {
  const std::vector<OwnFailure>& failures = analysis.own_failures;
  if (failures.empty() || !distinctive_failures(analysis).empty()) {
    return Declined{"no process failed by itself, or one rank stands out"};
  }
  const OwnFailure* const of_whole_job = find_failure_of_whole_job(analysis);
  const OwnFailure& first = of_whole_job != nullptr ? *of_whole_job : failures.front();
  Finding finding{.basis = Basis::own_failure, .cause = first.cause};
  cite_failure(first, finding);
  const std::vector<Rank> ranks = ranks_in(failures);
  if (of_whole_job != nullptr) {
    finding.conclusive = true;
    finding.failed_alike = true;
    finding.summary = fmt::format("the job {}", describe_failure(first));
    finding.notes.emplace_back("This error says nothing against the rank that printed it.");
  } else if (ranks.empty()) {
    finding.conclusive = true;
    finding.indirect = true;
    finding.summary = fmt::format("a process that the logs do not tie to a rank {}", describe_failure(first));
  } else if (std::ranges::all_of(failures, &OwnFailure::certain)) {
    finding.conclusive = true;
    finding.failed_alike = true;
    const bool is_everyone = ranks.size() == analysis.job.ranks.size();
    const bool is_most = 2 * ranks.size() > analysis.job.ranks.size();
    const std::string subject = is_most || ranks.size() < 2 ? "most ranks" : counted(ranks.size(), "rank");
    finding.summary = fmt::format("{} {}", is_everyone ? "every rank" : subject, describe_failure(first));
    finding.notes.emplace_back(
        is_most
            ? "They failed alike, so no rank or host is more to blame than another."
            : "They failed alike, and the rest were stopped before they got there, so no rank or host is to blame.");
  } else {
    finding.basis = Basis::none;
    finding.suspects = ranks;
    finding.summary =
        fmt::format("cannot tell why {} {}: a victim ends the same way, and no log here says which it was",
                    who(analysis.job, {ranks.front()}), describe_failure(first));
  }
  return finding;
}

}  // namespace culprit
