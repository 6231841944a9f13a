// The scheduler or mpirun says that it lost a node.
#include <fmt/core.h>

#include <algorithm>

#include "rules/rules.hpp"
#include "rules/wording.hpp"
#include "util/ranges.hpp"

namespace culprit {

std::optional<Finding> check_node_failure(const Analysis& analysis) {
  const Job& job = analysis.job;
  const Report* report = job.find<NodeFailure>();
  if (report == nullptr) {
    return std::nullopt;
  }
  const std::string& host = report->as<NodeFailure>().host;
  const std::vector<Rank> ranks = ranks_on(job, host);
  // A node whose ranks reported the timeout was alive then, and went down afterwards.
  if (std::ranges::any_of(ranks,
                          [&](Rank rank) { return first_report<Timeout>(job.ranks[rank].reports) != nullptr; })) {
    return std::nullopt;
  }
  return Finding{.basis = Basis::witness,
                 .culprits = ranks,
                 .host = ranks.empty() ? std::optional(host) : std::nullopt,
                 .cause = Cause::killed,
                 .summary = fmt::format("node {} failed{}", host,
                                        ranks.empty() ? "" : ", and took " + name_ranks(ranks) + " with it"),
                 .evidence = {report->source}};
}

}  // namespace culprit
