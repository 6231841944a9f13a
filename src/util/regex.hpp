#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string_view>

namespace re2 {
class RE2;
}

namespace culprit {

/// An unanchored RE2 pattern over bytes, so that "." passes over invalid UTF-8.
class Regex {
 public:
  /// The whole match, and then the first seven groups; one that took no part is empty.
  using Groups = std::array<std::string_view, 8>;

  /// Throws std::invalid_argument, with RE2's reason.
  explicit Regex(std::string_view pattern);

  std::optional<Groups> find(std::string_view text) const;

  /// What the group of this name caught, which is empty if there is no such group. Nothing if there is no match.
  std::optional<std::string_view> find_group(std::string_view text, std::string_view name) const;

 private:
  std::shared_ptr<const re2::RE2> regex_;
};

}  // namespace culprit
