// A rank raised or died by itself, before anything had timed out.

#include <algorithm>

#include "rules/common/failures.hpp"
#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {

Outcome<Finding> check_own_failure(const Analysis& analysis) {
  const std::vector<OwnFailure> failures = distinctive_failures(analysis);
  if (failures.empty()) {
    return Declined{"no rank raised or died in a way that sets it apart"};
  }
  // Prefer a failure with an error message, which says more than an exit code.
  const OwnFailure& first =
      *std::ranges::max_element(failures, {}, [](const OwnFailure& failure) { return failure.error != nullptr; });
  Finding finding{.basis = Basis::own_failure, .cause = first.cause};
  cite_failure(first, finding);
  for (const OwnFailure& failure : failures) {
    finding.culprits.push_back(failure.rank.value_or(0));
    if (&failure != &first && finding.culprits.size() <= 2) {
      cite_failure(failure, finding);
    }
  }
  finding.summary = failures.size() == 1
                        ? fmt::format("{} {}", who(analysis.job, finding.culprits), describe_failure(first))
                        : fmt::format("{} failed by themselves; rank {} {}", who(analysis.job, finding.culprits),
                                      first.rank.value_or(0), describe_failure(first));
  return finding;
}

}  // namespace culprit
