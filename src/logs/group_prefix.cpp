#include "logs/group_prefix.hpp"

#include "util/cursor.hpp"
#include "util/literal_search.hpp"

namespace culprit {

namespace {

SharedText name_from(std::optional<std::string_view> printed) {
  constexpr std::size_t longest_name = 80;
  const std::string_view name = printed.value_or("");
  return name.size() <= longest_name ? SharedText::of_name(name) : clip(name, longest_name);
}

/// What follows "[TC]": "[rank=3][name=tp] ", or else a text that may say "on rank 3".
std::optional<GroupRef> read_torchcomms_prefix(Cursor at) {
  const bool has_prefix = at.skip("[rank=");
  const auto rank = has_prefix || at.take_until(" on rank ", 60) ? as_rank<GroupRank>(at.number()) : std::nullopt;
  if (!rank) {
    return std::nullopt;
  }
  return GroupRef{.name = name_from(at.skip("][name=") ? at.take_until("]", 200) : std::nullopt), .rank = *rank};
}

}  // namespace

std::optional<GroupRef> find_group_prefix(std::string_view body, bool timestamped) {
  if (Cursor at(body); at.skip("[TC]")) {
    return read_torchcomms_prefix(at);
  }
  const bool is_at_start = Cursor(body).skip("[PG ") || Cursor(body).skip("[Rank ");
  const std::size_t start = is_at_start ? 0 : cached_find<"[PG ", "[Rank ">(body);
  if (start == std::string_view::npos) {
    return std::nullopt;
  }
  Cursor at(body.substr(start + 1));
  GroupRef group;
  if (at.skip("PG ID ")) {
    group.local_id = as_index(at.number());
    at.skip(" ");
  }
  if (const bool has_guid = at.skip("PG GUID "); has_guid || at.skip("PG ")) {
    const std::string_view name = at.take_while([](char c) { return c != ' ' && c != '('; });
    at.skip(" ");
    if (at.skip("(")) {
      group.description = name_from(at.take_until(") ", 200));
    }
    if (has_guid || timestamped || !group.description.empty()) {
      group.name = name_from(name);
    } else {
      group.local_id = as_index(parse_integer(name));
    }
  }
  const auto rank = at.skip("Rank ") ? as_rank<GroupRank>(at.number()) : std::nullopt;
  if (!rank || !at.skip("]")) {
    return std::nullopt;
  }
  group.rank = *rank;
  return group;
}

}  // namespace culprit
