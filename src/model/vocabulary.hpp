#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "culprit/words.hpp"

namespace culprit {

constexpr Failure last_failure = Failure::cancelled;
constexpr Cause last_cause = Cause::fabric;
constexpr Action last_action = Action::drain_host;

/// Every word of an enum, up to its last.
template <typename Word>
std::vector<std::string_view> words_up_to(Word last) {
  std::vector<std::string_view> words;
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): it does not know that `last` is in range.
    words.push_back(to_string(static_cast<Word>(value)));
  }
  return words;
}

template <typename Word>
std::optional<Word> parse_word(std::string_view text, Word last) {
  const std::vector<std::string_view> words = words_up_to(last);
  const auto found = std::ranges::find(words, text);
  return found == words.end() ? std::nullopt : std::optional(static_cast<Word>(found - words.begin()));
}

}  // namespace culprit
