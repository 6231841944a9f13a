#include "logs/group_prefix.hpp"

#include "util/cursor.hpp"

namespace culprit {

std::optional<GroupRef> find_group_prefix(std::string_view body, bool timestamped) {
  const std::size_t start = std::min(find_text(body, "[PG "), find_text(body, "[Rank "));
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
      group.description = clip(at.take_until(") ", 200).value_or(""), 80);
    }
    if (has_guid || timestamped || !group.description.empty()) {
      group.name = clip(name, 80);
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
