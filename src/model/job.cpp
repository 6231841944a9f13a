#include "model/job.hpp"

#include <algorithm>

namespace culprit {

const Membership* RankRecord::membership(GroupId group) const {
  const auto found = std::ranges::find(groups, group, &Membership::group);
  return found == groups.end() ? nullptr : &*found;
}

Membership& RankRecord::join(GroupId group) {
  const auto found = std::ranges::find(groups, group, &Membership::group);
  return found == groups.end() ? groups.emplace_back(Membership{.group = group}) : *found;
}

std::vector<Rank> ranks_on(const Job& job, std::string_view host) {
  std::vector<Rank> ranks;
  for (Rank rank = 0; rank < job.size(); ++rank) {
    if (!host.empty() && without_domain(job.ranks[rank].host) == without_domain(host)) {
      ranks.push_back(rank);
    }
  }
  return ranks;
}

std::optional<Rank> only_rank_on(const Job& job, std::string_view host) {
  const std::vector<Rank> ranks = ranks_on(job, host);
  if (ranks.size() != 1) {
    return std::nullopt;
  }
  const std::optional<NodeId> node = job.ranks[ranks.front()].node;
  const bool launcher_had_one = node && job.nodes[*node].launcher_ended && job.nodes[*node].ranks.size() == 1;
  const bool all_are_placed = job.world_size_stated &&
                              std::ranges::none_of(job.ranks, [](const RankRecord& rank) { return rank.host.empty(); });
  return launcher_had_one || all_are_placed ? std::optional(ranks.front()) : std::nullopt;
}

}  // namespace culprit
