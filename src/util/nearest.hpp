#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace culprit {

struct Nearest {
  std::string_view word;
  std::size_t edits = 0;
};

/// For "did you mean". `words` must not be empty.
Nearest nearest_word(std::string_view typed, const std::vector<std::string_view>& words);

}  // namespace culprit
