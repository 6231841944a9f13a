// What the readers of host files share.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "model/time.hpp"

namespace re2 {
class RE2;
}

namespace culprit {

/// An unanchored RE2 pattern over bytes.
class Shape {
 public:
  /// The whole match, and then the groups; one that took no part is empty.
  using Groups = std::array<std::string_view, 8>;

  explicit Shape(std::string_view regex);

  std::optional<Groups> find(std::string_view text) const;

 private:
  std::shared_ptr<const re2::RE2> regex_;
};

struct Stamp {
  LogTime time;
  std::optional<Duration> zone;
};

/// The first date and time in the text: in ISO's order with any separators or none, or as "Feb 23 16:24:18".
std::optional<Stamp> find_stamp(std::string_view text);

/// The number that a value begins with, without its fraction or unit. Nothing for "N/A".
std::optional<std::int64_t> leading_number(std::string_view value);

std::vector<std::string_view> split(std::string_view text, std::string_view separators);

}  // namespace culprit
