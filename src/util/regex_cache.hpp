#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "util/regex.hpp"

namespace culprit {

/// A regex that remembers its last few texts. Every rank prints the same message with other numbers in it, and a
/// pattern that tells no digit from another matches them all at the same places. For one thread only.
class CachedRegex {
 public:
  explicit CachedRegex(std::string_view pattern);

  CachedRegex(const CachedRegex&) = delete;
  CachedRegex& operator=(const CachedRegex&) = delete;
  ~CachedRegex() = default;

  /// As Regex::find.
  std::optional<Regex::Groups> find(std::string_view text);

 private:
  struct Entry {
    std::string text;
    std::optional<Regex::Groups> groups;  ///< They lie in `text`.
  };

  Regex regex_;
  bool takes_digits_alike_;
  std::array<Entry, 4> entries_;
  std::size_t misses_ = 0;
};

}  // namespace culprit
