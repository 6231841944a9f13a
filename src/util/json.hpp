#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace culprit {

/// Whether brackets nest no deeper than any real document's do. The JSON library's own way to limit the depth, a
/// callback, takes time quadratic in the length of a list.
bool is_shallow_json(std::string_view text);

/// What nests too deeply fails as a syntax error does: by the library's exception, or else as a discarded value.
template <typename Json>
Json parse_shallow(std::string_view text, bool throws = true) {
  return Json::parse(is_shallow_json(text) ? text : "", nullptr, throws);
}

/// Nothing where the member is missing or null.
template <typename T, typename Json>
std::optional<T> field(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? std::nullopt : std::optional(found->template get<T>());
}

}  // namespace culprit
