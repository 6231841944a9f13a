#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "dumps/entry.hpp"
#include "model/facts.hpp"

namespace culprit {

/// Joins a dump's three views of its groups: entries have a local id and a name, `pg_status` only the id, and
/// `pg_config` only the name. Both look like small numbers, and they are not the same.
class GroupTable {
 public:
  explicit GroupTable(const ValueStore& store) : store_(store) {}

  /// Call for every entry before read_header().
  GroupId group_of(const Entry& entry);

  /// Throws DumpError.
  void read_header(std::span<const Value> header);

  int nameless_group_size() const { return nameless_group_size_; }
  std::vector<DumpGroup>& groups() { return groups_; }

 private:
  void read_config(const Value& key, const Value& config);
  void read_status(std::span<const Value> status);
  void guess_local_ids(const std::vector<int>& ids);
  MemberList read_members(const Value& ranks) const;
  std::optional<std::int64_t> number(const Value& value) const;
  DumpGroup& with_local_id(int id);

  const ValueStore& store_;
  std::vector<DumpGroup> groups_;
  int nameless_group_size_ = 0;
  std::map<std::pair<std::optional<std::int64_t>, std::optional<StringId>>, GroupId> by_entry_;
  std::map<int, GroupId> by_local_id_;
  std::map<std::string, GroupId, std::less<>> by_name_;
};

}  // namespace culprit
