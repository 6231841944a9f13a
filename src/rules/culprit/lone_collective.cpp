// One rank issued a collective that none of its peers, two or more, was ever going to join.

#include <algorithm>

#include "rules/common/citations.hpp"
#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {

Outcome<Finding> check_lone_collective(const Analysis& analysis) {
  const std::vector<Rank>& ends = analysis.graph.ends;
  const bool all_idle = std::ranges::all_of(ends, [&](Rank rank) {
    const Fate fate = analysis.fates[rank];
    return fate == Fate::idle || fate == Fate::left || fate == Fate::running;
  });
  if (!analysis.stuck || ends.size() < 2 || !all_idle) {
    return Declined{"fewer than two ranks are shown idle beside one that waits"};
  }
  const Stall* lone = nullptr;
  for (const Stall& stall : analysis.graph.stalls) {
    const auto is_end = [&](Rank rank) { return std::ranges::binary_search(ends, rank); };
    if (!stall.has_unknown_members && std::ranges::none_of(stall.absent, is_end) &&
        std::ranges::none_of(stall.unknown, is_end)) {
      continue;
    }
    // Anybody else who waits for the idle ranks shows that they are the ones who stopped.
    const bool is_alone =
        stall.is_collective() && stall.joined.size() == 1 && stall.queued.empty() && stall.finished.empty();
    // Without a list of members, the group may hold just one of the idle ranks.
    const bool is_surely_theirs =
        is_alone && (!stall.has_unknown_members || analysis.job.groups[stall.first.operation->group].is_default);
    if (!is_surely_theirs || (lone != nullptr && lone->first.rank != stall.first.rank)) {
      return Declined{"more than one rank waits for the idle ranks"};
    }
    lone = lone != nullptr ? lone : &stall;
  }
  if (lone == nullptr) {
    return Declined{"no collective was issued by one rank alone"};
  }
  Finding finding{.basis = Basis::disagreement,
                  .culprits = {lone->first.rank},
                  .cause = Cause::collective_mismatch,
                  .indirect = true};
  finding.summary = fmt::format("{} alone issued {}; {} had nothing outstanding", who(analysis.job, finding.culprits),
                                name_stall(analysis.job, *lone), name_ranks(ends));
  add_evidence(finding.evidence, cite_operation(analysis.job, lone->first));
  append(finding.evidence, cite_last_state(analysis.job, ends.front()));
  return finding;
}

}  // namespace culprit
