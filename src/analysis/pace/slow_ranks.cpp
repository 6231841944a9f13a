#include "analysis/pace/slow_ranks.hpp"

#include <algorithm>
#include <map>

namespace culprit {
namespace {

struct GroupRecord {
  std::vector<MemberHistory> members;
  std::optional<GroupLateness> lateness;

  const Lateness* of(Rank rank) const {
    if (!lateness) {
      return nullptr;
    }
    const auto found = std::ranges::lower_bound(lateness->members, rank, {}, &Lateness::rank);
    return found != lateness->members.end() && found->rank == rank ? &*found : nullptr;
  }
};

class Finder {
 public:
  explicit Finder(const Job& job) : job_(job), groups_(job.groups.size()), peers_(job.ranks.size()) {}

  Pace find() && {
    for (Rank rank = 0; rank < job_.size(); ++rank) {
      collect_history(rank);
    }
    Pace pace{.is_timed = std::vector<bool>(job_.ranks.size())};
    for (GroupId id = 0; id < groups_.size(); ++id) {
      measure(id, pace);
    }
    for (const auto& [rank, places] : late_in_) {
      std::optional<SlowRank> worst;
      for (const SlowRank& place : places) {
        if (is_own_doing(place) && (!worst || claim_of(place) > claim_of(*worst))) {
          worst = place;
        }
      }
      if (worst) {
        worst->lateness.cost = std::min(worst->lateness.cost, 1.0);
        pace.slow.push_back(*worst);
      }
    }
    return pace;
  }

 private:
  void collect_history(Rank rank) {
    for (const Operation& operation : job_.ranks[rank].operations) {
      if (operation.peer && std::ranges::find(peers_[rank], *operation.peer) == peers_[rank].end()) {
        peers_[rank].push_back(*operation.peer);
      }
      if (!operation.ordered || !operation.finished() || !operation.seq || !operation.created) {
        continue;
      }
      std::vector<MemberHistory>& members = groups_[operation.group].members;
      if (members.empty() || members.back().rank != rank) {
        members.push_back({rank});
      }
      members.back().operations.push_back(&operation);
    }
  }

  /// The stages of a pipeline do different work, and one of them is always last.
  bool spans_pipeline(GroupId id) const {
    const std::vector<Rank>& members = job_.groups[id].members;
    return job_.groups[id].has_p2p || std::ranges::any_of(members, [&](Rank rank) {
             const auto& dump = job_.ranks[rank].dump;
             return (dump && dump->traits.hides_transfers && job_.groups[id].is_default) ||
                    std::ranges::any_of(peers_[rank],
                                        [&](Rank peer) { return std::ranges::binary_search(members, peer); });
           });
  }

  void measure(GroupId id, Pace& pace) {
    GroupRecord& group = groups_[id];
    if (group.members.size() < 2 || job_.groups[id].numbers_drift || spans_pipeline(id)) {
      return;
    }
    group.lateness = measure_lateness(job_, group.members);
    if (!group.lateness) {
      return;
    }
    for (const Lateness& member : group.lateness->members) {
      pace.is_timed[member.rank] = pace.is_timed[member.rank] || group.lateness->has_durations;
      if (member.is_steady) {
        late_in_[member.rank].push_back({member, id});
        late_members_[id].push_back(member.rank);
      }
    }
  }

  /// Ranks the groups in which a rank is late. The delay starts in the group whose other members are then late
  /// elsewhere, and only that group shows whether the CPU or the GPU is slow.
  std::pair<int, double> claim_of(const SlowRank& place) const {
    const std::vector<MemberHistory>& members = groups_[place.group].members;
    const std::vector<Rank>& late = late_members_.at(place.group);
    const auto first_on_time = std::ranges::find_if(
        members, [&](const MemberHistory& member) { return !std::ranges::binary_search(late, member.rank); });
    const bool is_carried_on = first_on_time != members.end() && late_in_.contains(first_on_time->rank);
    return {is_carried_on ? 1 : 0, place.lateness.cost};
  }

  bool is_own_doing(const SlowRank& place) const {
    const Rank rank = place.lateness.rank;
    const auto excuses = [&](const Membership& membership) {
      return membership.group != place.group && may_have_waited(place, membership.group);
    };
    const auto is_as_late = [&](Rank peer) {
      const auto found = late_in_.find(peer);
      return found != late_in_.end() && std::ranges::any_of(found->second, [&](const SlowRank& other) {
               return job_.groups[other.group].size == job_.groups[place.group].size &&
                      2 * other.lateness.cost >= place.lateness.cost;
             });
    };
    return std::ranges::none_of(job_.ranks[rank].groups, excuses) && std::ranges::none_of(peers_[rank], is_as_late);
  }

  /// Whether the rank may owe its lateness to a member of another of its groups.
  bool may_have_waited(const SlowRank& place, GroupId id) const {
    constexpr std::size_t in_regular_use = 8;
    const Rank rank = place.lateness.rank;
    const GroupRecord& group = groups_[id];
    const Lateness* own = group.of(rank);
    const auto history = std::ranges::lower_bound(group.members, rank, {}, &MemberHistory::rank);
    if ((own != nullptr && own->is_steady) || history == group.members.end() || history->rank != rank ||
        history->operations.size() < in_regular_use) {
      return false;
    }
    const Group& described = job_.groups[id];
    const bool is_subgroup = !described.is_default && described.size < job_.size();
    if (own == nullptr || std::ssize(group.members) < described.size) {
      return is_subgroup && !spans_pipeline(id);
    }
    if (const auto late = late_members_.find(id); late != late_members_.end()) {
      if (std::ranges::any_of(late->second,
                              [&](Rank other) { return 2 * group.of(other)->cost >= place.lateness.cost; })) {
        return true;
      }
    }
    return is_subgroup && is_too_short_to_tell(group, *own, place);
  }

  /// A busy group's record may hold only one step. Its members then all look late in other groups, and the straggler is
  /// the one that arrived last here in that step.
  bool is_too_short_to_tell(const GroupRecord& group, const Lateness& own, const SlowRank& place) const {
    const std::optional<GroupLateness>& there = groups_[place.group].lateness;
    return group.lateness && there && 2 * group.lateness->span_ms < there->span_ms &&
           2 * own.worst_ms < place.lateness.late_ms &&
           std::ranges::any_of(
               group.members,
               [&](const MemberHistory& other) { return other.rank != own.rank && late_in_.contains(other.rank); });
  }

  const Job& job_;
  std::vector<GroupRecord> groups_;
  std::vector<std::vector<Rank>> peers_;  ///< Those that each rank sends to or receives from.
  std::map<Rank, std::vector<SlowRank>> late_in_;
  std::map<GroupId, std::vector<Rank>> late_members_;
};

}  // namespace

Pace find_slow_ranks(const Job& job) { return Finder(job).find(); }

}  // namespace culprit
