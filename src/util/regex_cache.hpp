#pragma once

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
  Regex regex_;
  bool takes_digits_alike_;
  ShapeCache<std::optional<Regex::Groups>, 4> shapes_;  ///< The groups point into the entry's own text.
};

}  // namespace culprit
