#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace culprit {

/// Whether brackets nest no deeper than any real document's do. The JSON library's own way to limit the depth, a
/// callback, takes time quadratic in the length of a list.
bool is_shallow_json(std::string_view text);

/// Text that nests too deeply fails like a syntax error: with the library's exception, or else as a discarded value.
template <typename Json>
Json parse_shallow(std::string_view text, bool throws = true) {
  return Json::parse(is_shallow_json(text) ? text : "", nullptr, throws);
}

/// "line 3 has a trailing comma, which JSON does not allow before ]", from the `byte` and `what()` of the library's
/// parse_error.
std::string describe_syntax_error(std::string_view text, std::size_t byte, std::string_view message);

/// The line on which each item begins, in the list under `key` in the outermost object. The JSON must be valid.
std::vector<std::size_t> lines_of_items(std::string_view text, std::string_view key);

/// The line of each key of the outermost object. For valid JSON.
std::map<std::string, std::size_t> lines_of_keys(std::string_view text);

/// Nothing where the member is missing or null.
template <typename T, typename Json>
std::optional<T> field(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? std::nullopt : std::optional(found->template get<T>());
}

}  // namespace culprit
