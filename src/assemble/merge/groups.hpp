#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/job.hpp"

namespace culprit {

/// Gives each process group one id in a Job, however its members' files name it. A group is its name and its member
/// list: siblings can share a name, and old dumps have none.
class GroupRegistry {
 public:
  explicit GroupRegistry(Job& job) : job_(job) {}

  /// The job's id for each of the dump's groups. Add every dump before any log line.
  std::vector<GroupId> add_dump(Rank rank, const std::vector<DumpGroup>& groups);

  /// The group that a line of this rank names.
  GroupId add_reference(Rank rank, const GroupRef& reference);

  /// What add_reference() returned for the same rank and reference.
  GroupId find_reference(Rank rank, const GroupRef& reference) const;

  GroupId default_group();

  /// A group of which only this member is known.
  GroupId add_private(Rank rank);

  /// Sorts the members, and decides which lists are complete.
  void finish();

 private:
  GroupId add(Group group);
  GroupId with_members(const DumpGroup& group, int ordinal);
  std::optional<GroupId> find_listed(Rank rank, const std::string& name) const;
  GroupId with_name(Rank rank, const std::string& name);
  void add_member(GroupId id, Rank rank);

  Job& job_;
  std::optional<GroupId> default_;
  std::map<std::tuple<std::optional<std::string>, MemberList, int>, GroupId> by_members_;
  std::map<std::string, std::vector<GroupId>> listed_by_name_;
  std::unordered_map<std::string, GroupId> unlisted_by_name_;
  std::map<std::pair<Rank, int>, GroupId> by_local_id_;
  std::map<int, GroupId> world_copies_;
  std::unordered_map<std::uint64_t, Rank> positions_;  ///< By the group and the rank within it.
};

}  // namespace culprit
