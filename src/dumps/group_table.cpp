#include "dumps/group_table.hpp"

#include <algorithm>
#include <set>

#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Kind = Value::Kind;

constexpr std::size_t longest_name = 80;
constexpr std::size_t most_groups = 100'000;

}  // namespace

GroupId GroupTable::group_of(const Entry& entry) {
  const auto [place, is_new] =
      by_entry_.try_emplace({entry.local_group, entry.group_name}, static_cast<GroupId>(groups_.size()));
  if (is_new) {
    DumpGroup& group = groups_.emplace_back();
    group.local_id = as_index(entry.local_group);
    group.description = clip(store_.text(entry.group_description), longest_name);
    if (group.local_id) {
      by_local_id_[*group.local_id] = place->second;
    }
    if (const std::string_view name = store_.text(entry.group_name); !name.empty()) {
      group.name = clip(name, longest_name);
      by_name_[*group.name] = place->second;
    }
  }
  return place->second;
}

void GroupTable::read_header(std::span<const Value> header) {
  std::span<const Value> config;
  std::span<const Value> status;
  for_each_pair(header, [&](const Value& key, const Value& value) {
    if (key.field() == Field::pg_config) {
      config = store_.items(value, Kind::dict);
    } else if (key.field() == Field::pg_status) {
      status = store_.items(value, Kind::dict);
    }
  });
  if (std::max(config.size(), status.size()) / 2 > most_groups) {
    throw DumpError("lists more groups than any real dump");
  }
  for (const std::span<const Value> groups : {config, status}) {
    std::set<std::pair<std::string_view, std::optional<std::int64_t>>> keys;
    for_each_pair(groups, [&](const Value& key, const Value&) {
      if (!keys.emplace(store_.text(key.string()), key.integer()).second) {
        throw DumpError("is malformed: it lists a group twice");
      }
    });
  }
  for_each_pair(config, [&](const Value& key, const Value& value) { read_config(key, value); });
  read_status(status);
}

void GroupTable::read_config(const Value& key, const Value& config) {
  // Format 1.4 maps the local id to a list of ranks.
  if (config.kind == Kind::list) {
    if (const auto id = as_index(number(key))) {
      with_local_id(*id).members = read_members(config);
    }
    return;
  }
  // Gloo lists one nameless group, in ranks that are not global.
  const std::string name = clip(store_.text(key.string()), longest_name);
  if (name.empty()) {
    for_each_pair(store_.items(config, Kind::dict), [&](const Value& field, const Value& value) {
      nameless_group_size_ =
          field.field() == Field::ranks ? static_cast<int>(read_members(value).size()) : nameless_group_size_;
    });
    return;
  }
  const auto [place, is_new] = by_name_.try_emplace(name, static_cast<GroupId>(groups_.size()));
  DumpGroup& group = is_new ? groups_.emplace_back(DumpGroup{.name = name}) : groups_[place->second];
  for_each_pair(store_.items(config, Kind::dict), [&](const Value& field, const Value& value) {
    if (field.field() == Field::desc) {
      group.description = clip(store_.text(value.string()), longest_name);
    } else if (field.field() == Field::ranks) {
      group.members = read_members(value);
    }
  });
}

void GroupTable::read_status(std::span<const Value> status) {
  std::vector<int> ids;
  for_each_pair(status, [&](const Value& key, const Value&) {
    if (const auto id = as_index(number(key))) {
      ids.push_back(*id);
    }
  });
  sort_unique(ids);
  guess_local_ids(ids);
  for_each_pair(status, [&](const Value& key, const Value& row) {
    std::optional<std::int64_t> enqueued;
    std::optional<std::int64_t> completed;
    for_each_pair(store_.items(row, Kind::dict), [&](const Value& field, const Value& value) {
      if (field.field() == Field::last_enqueued_collective) {
        enqueued = number(value);
      } else if (field.field() == Field::last_completed_collective) {
        completed = number(value);
      }
    });
    if (const auto id = as_index(number(key))) {
      with_local_id(*id).counters = make_counters(enqueued, completed);
    }
  });
}

/// Finds the local ids of groups that have no entry left. Ids and numeric names both count up as groups are made, so if
/// their counts are equal they pair off in order, unless an entry says otherwise.
void GroupTable::guess_local_ids(const std::vector<int>& ids) {
  std::vector<std::pair<std::int64_t, GroupId>> named;
  for (const auto& [name, group] : by_name_) {
    const std::optional<std::int64_t> order = parse_integer(name);
    if (!order) {
      return;
    }
    named.emplace_back(*order, group);
  }
  std::ranges::sort(named);
  const auto agrees = [&](int id, const auto& name) { return groups_[name.second].local_id.value_or(id) == id; };
  if (!std::ranges::equal(ids, named, agrees)) {
    return;
  }
  for (std::size_t i = 0; i < ids.size(); ++i) {
    groups_[named[i].second].local_id = ids[i];
    by_local_id_[ids[i]] = named[i].second;
  }
}

MemberList GroupTable::read_members(const Value& ranks) const {
  std::optional<MemberList> members =
      ranks.kind == Kind::list ? MemberList() : MemberList::parse(store_.text(ranks.string()));
  for (const Value& member : store_.items(ranks, Kind::list)) {
    const std::optional<Rank> rank = as_rank(member.integer());
    if (!rank) {
      members.reset();
      break;
    }
    members->push_back(*rank);
  }
  if (!members) {
    throw DumpError("lists impossible ranks in a group");
  }
  return *members;
}

/// JSON dumps write numbers as strings here.
std::optional<std::int64_t> GroupTable::number(const Value& value) const {
  return value.kind == Kind::string ? parse_integer(store_.text(value.string())) : value.integer();
}

DumpGroup& GroupTable::with_local_id(int id) {
  const auto [place, is_new] = by_local_id_.try_emplace(id, static_cast<GroupId>(groups_.size()));
  return is_new ? groups_.emplace_back(DumpGroup{.local_id = id}) : groups_[place->second];
}

}  // namespace culprit
