#include "assemble/merge/groups.hpp"

#include <algorithm>
#include <numeric>

#include "util/ranges.hpp"

namespace culprit {
namespace {

void take_description(Group& group, std::string_view description) {
  if (group.description.empty() && description != "undefined" && !group.is_default) {
    group.description = description;
  }
}

}  // namespace

std::vector<GroupId> GroupRegistry::add_dump(Rank rank, const std::vector<DumpGroup>& groups) {
  std::vector<GroupId> ids;
  for (const DumpGroup& group : groups) {
    // Nameless groups of the same members are told apart by the order in which they were made.
    const auto ordinal = group.name || !group.members ? 0 : std::ranges::count_if(groups, [&](const DumpGroup& other) {
      return other.members == group.members && other.local_id < group.local_id;
    });
    const bool spans_world =
        !group.members || group.members->empty() || std::cmp_equal(group.members->size(), job_.size());
    GroupId id = 0;
    if (group.name ? group.name == "0" : group.local_id == 0 && spans_world) {
      id = default_group();
    } else if (group.members) {
      id = with_members(group, static_cast<int>(ordinal));
    } else {
      id = group.name ? with_name(rank, *group.name) : add_private(rank);
    }
    Group& known = job_.groups[id];
    take_description(known, group.description);
    known.has_collectives = known.has_collectives || group.has_collectives;
    known.has_p2p = known.has_p2p || group.has_p2p;
    known.numbers_drift = known.numbers_drift || group.p2p_takes_numbers;
    if (group.local_id) {
      by_local_id_[{rank, *group.local_id}] = id;
    }
    ids.push_back(id);
  }
  return ids;
}

GroupId GroupRegistry::add_reference(Rank rank, const GroupRef& reference) {
  const int position = index_of(reference.rank);
  GroupId id = 0;
  if (!reference.name.empty()) {
    id = reference.name == "0" ? default_group() : with_name(rank, std::string(reference.name));
  } else if (const auto known = by_local_id_.find({rank, reference.local_id.value_or(0)});
             known != by_local_id_.end()) {
    id = known->second;
  } else {
    const int local_id = reference.local_id.value_or(0);
    if (position != rank) {
      id = add_private(rank);
    } else if (local_id == 0) {
      id = default_group();
    } else {
      // Where group ranks equal global ranks, the same local id is most likely the same group over all ranks.
      const auto copy = world_copies_.find(local_id);
      id = copy != world_copies_.end() ? copy->second : world_copies_[local_id] = add({});
      add_member(id, rank);
    }
    by_local_id_[{rank, local_id}] = id;
  }
  Group& group = job_.groups[id];
  take_description(group, reference.description);
  if (!group.complete) {
    group.size = std::max(group.size, position + 1);
    // Two ranks with one group rank are in sibling groups that share a name, so sequence numbers are not comparable.
    const std::uint64_t place = (std::uint64_t{id} * max_world_size) + position;
    group.numbers_drift = group.numbers_drift || positions_.try_emplace(place, rank).first->second != rank;
  }
  return id;
}

GroupId GroupRegistry::find_reference(Rank rank, const GroupRef& reference) const {
  if (reference.name.empty()) {
    return by_local_id_.at({rank, reference.local_id.value_or(0)});
  }
  const std::string name(reference.name);
  const std::optional<GroupId> known = name == "0" ? default_ : find_listed(rank, name);
  return known ? *known : unlisted_by_name_.at(name);
}

GroupId GroupRegistry::default_group() {
  if (!default_) {
    default_ = add({.name = "0", .complete = true, .is_default = true});
  }
  return *default_;
}

GroupId GroupRegistry::add_private(Rank rank) { return add({.members = {rank}}); }

void GroupRegistry::finish() {
  for (Group& group : job_.groups) {
    if (group.complete && group.members.empty()) {
      group.members.resize(job_.ranks.size());
      std::iota(group.members.begin(), group.members.end(), 0);
    }
    sort_unique(group.members);
    std::erase_if(group.members, [&](Rank rank) { return rank >= job_.size(); });
    const auto known = static_cast<int>(group.members.size());
    group.complete = group.complete || known == job_.size();
    group.size = std::max(group.size, known);
    job_.has_subgroups = job_.has_subgroups || !group.is_default;
  }
}

GroupId GroupRegistry::add(Group group) {
  job_.groups.push_back(std::move(group));
  return static_cast<GroupId>(job_.groups.size() - 1);
}

GroupId GroupRegistry::with_members(const DumpGroup& group, int ordinal) {
  const auto [place, is_new] = by_members_.try_emplace({group.name, *group.members, ordinal});
  if (is_new) {
    std::vector<Rank> members = group.members->expand();
    sort_unique(members);
    place->second = add({.name = group.name, .members = std::move(members), .complete = true});
    if (group.name) {
      listed_by_name_[*group.name].push_back(place->second);
    }
  }
  return place->second;
}

std::optional<GroupId> GroupRegistry::find_listed(Rank rank, const std::string& name) const {
  if (const auto listed = listed_by_name_.find(name); listed != listed_by_name_.end()) {
    for (const GroupId id : listed->second) {
      const std::vector<Rank>& members = job_.groups[id].members;
      if (members.empty() || std::ranges::binary_search(members, rank)) {
        return id;
      }
    }
  }
  return std::nullopt;
}

GroupId GroupRegistry::with_name(Rank rank, const std::string& name) {
  if (const std::optional<GroupId> listed = find_listed(rank, name)) {
    return *listed;
  }
  const auto [place, is_new] = unlisted_by_name_.try_emplace(name);
  if (is_new) {
    place->second = add({.name = name});
  }
  add_member(place->second, rank);
  return place->second;
}

void GroupRegistry::add_member(GroupId id, Rank rank) {
  std::vector<Rank>& members = job_.groups[id].members;
  if (members.empty() || members.back() != rank) {
    members.push_back(rank);
  }
}

}  // namespace culprit
