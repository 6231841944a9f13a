#include "diagnosis/chain.hpp"

#include <map>
#include <tuple>

#include "rules/common/wording.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

class Tracer {
 public:
  explicit Tracer(const Analysis& analysis)
      : job_(analysis.job),
        stalls_(analysis.graph.stalls),
        awaiting_(job_.ranks.size()),
        placed_(job_.ranks.size()),
        followed_(stalls_.size()) {
    for (std::size_t index = 0; index < stalls_.size(); ++index) {
      const Stall& stall = stalls_[index];
      for (const Rank rank : stall.absent) {
        awaiting_[rank].push_back(index);
      }
      for (const Rank rank : stall.unknown) {
        if (analysis.fates[rank] != Fate::waiting) {
          awaiting_[rank].push_back(index);
        }
      }
      for (const Member& member : stall.queued) {
        awaiting_[member.rank].push_back(index);
      }
      // A rank whose GPU is stuck has joined, and is waited for all the same.
      for (const Member& member : stall.lacks_nobody() ? stall.joined : std::vector<Member>()) {
        joined_.emplace(member.rank, index);
      }
    }
  }

  std::vector<WaitLink> trace(std::vector<Rank> ranks) && {
    for (const Rank rank : ranks) {
      placed_[rank] = true;
      const auto [first, last] = joined_.equal_range(rank);
      for (auto stall = first; stall != last; ++stall) {
        awaiting_[rank].push_back(stall->second);
      }
    }
    while (!ranks.empty()) {
      ranks = follow(ranks);
    }
    return std::move(links_);
  }

 private:
  /// Sibling groups fold into one link.
  using Key = std::tuple<std::string, std::optional<std::string>>;

  Key key_of(const Stall& stall) const {
    const Operation* operation = stall.first.operation;
    if (operation == nullptr) {
      return {name_stall(job_, stall), std::nullopt};
    }
    const Group& group = job_.groups[operation->group];
    const bool is_described = group.is_default || !group.description.empty();
    return {operation->peer ? job_.call_of(*operation).name : name_operation(job_, *operation),
            is_described ? label_group(group) : std::nullopt};
  }

  std::vector<Rank> follow(const std::vector<Rank>& awaited) {
    std::map<std::size_t, std::vector<Rank>> lacking;
    for (const Rank rank : awaited) {
      for (const std::size_t index : awaiting_[rank]) {
        if (!followed_[index]) {
          lacking[index].push_back(rank);
        }
      }
    }
    std::map<Key, WaitLink> level;
    std::vector<Rank> reached;
    for (const auto& [index, ranks] : lacking) {
      followed_[index] = true;
      const std::vector<Rank> waiters =
          filtered(ranks_of(stalls_[index].joined), [&](Rank rank) { return !placed_[rank]; });
      if (waiters.empty()) {
        continue;
      }
      WaitLink& link = level[key_of(stalls_[index])];
      append(link.ranks, waiters);
      append(link.waits_for, ranks);
      append(reached, waiters);
      for (const Rank rank : waiters) {
        placed_[rank] = true;
      }
    }
    const auto first_of_level = std::ssize(links_);
    for (auto& [key, link] : level) {
      std::tie(link.operation, link.group) = key;
      sort_unique(link.ranks);
      sort_unique(link.waits_for);
      links_.push_back(std::move(link));
    }
    std::ranges::stable_sort(links_.begin() + first_of_level, links_.end(), {},
                             [](const WaitLink& link) { return link.ranks.size(); });
    return reached;
  }

  const Job& job_;
  const std::vector<Stall>& stalls_;
  std::vector<std::vector<std::size_t>> awaiting_;  ///< For each rank, the stalls that it is missing from.
  std::multimap<Rank, std::size_t> joined_;
  std::vector<bool> placed_;
  std::vector<bool> followed_;
  std::vector<WaitLink> links_;
};

}  // namespace

std::vector<WaitLink> trace_waits(const Analysis& analysis, const std::vector<Rank>& roots) {
  return Tracer(analysis).trace(roots);
}

}  // namespace culprit
