#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "util/regex.hpp"
#include "util/shape_cache.hpp"

namespace culprit {

/// A regex that runs once for texts that differ only in digits, if it treats all digits alike. For one thread only.
class CachedRegex {
 public:
  explicit CachedRegex(std::string_view pattern);

  /// As Regex::find.
  std::optional<Regex::Groups> find(std::string_view text);

 private:
  struct Place {
    bool took_part = false;
    std::uint16_t start = 0;
    std::uint16_t size = 0;
  };
  using GroupPlaces = std::array<Place, std::tuple_size_v<Regex::Groups>>;

  Regex regex_;
  bool takes_digits_alike_;
  ShapeCache<std::optional<GroupPlaces>> matches_;
};

}  // namespace culprit
