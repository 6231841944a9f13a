#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "util/text.hpp"

namespace culprit {

/// Reads text from the left. A read that fails consumes nothing; copy the cursor to try several and back out.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  bool done() const { return rest_.empty(); }
  char peek() const { return rest_.empty() ? '\0' : rest_.front(); }

  // Inlined, comparing a literal takes an instruction or two. In a large unity file, GCC does not inline it by itself.
  [[gnu::always_inline]] bool skip(std::string_view literal) {
    if (rest_.size() < literal.size() ||
        (!literal.empty() && std::memcmp(rest_.data(), literal.data(), literal.size()) != 0)) {
      return false;
    }
    rest_.remove_prefix(literal.size());
    return true;
  }

  bool skip_one_of(std::string_view characters) {
    if (rest_.empty() || std::ranges::find(characters, rest_.front()) == characters.end()) {
      return false;
    }
    rest_.remove_prefix(1);
    return true;
  }

  template <typename Predicate>
  std::string_view take_while(Predicate accepts) {
    std::size_t length = 0;
    while (length < rest_.size() && accepts(rest_[length])) {
      ++length;
    }
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return taken;
  }

  /// The text before `end`, which is consumed too, if it comes within `limit` bytes.
  std::optional<std::string_view> take_until(std::string_view end, std::size_t limit) {
    const std::size_t at = find_text(rest_.substr(0, limit + end.size()), end);
    if (at == std::string_view::npos) {
      return std::nullopt;
    }
    const std::string_view taken = rest_.substr(0, at);
    rest_.remove_prefix(at + end.size());
    return taken;
  }

  std::string_view digits() { return take_while(is_digit); }

  void skip_spaces() {
    take_while([](char c) { return c == ' '; });
  }

  std::optional<std::int64_t> number() {
    std::int64_t value = 0;
    std::size_t length = 0;
    for (; length < rest_.size() && is_digit(rest_[length]); ++length) {
      if (__builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, rest_[length] - '0', &value)) {
        return std::nullopt;
      }
    }
    rest_.remove_prefix(length);
    return length > 0 ? std::optional(value) : std::nullopt;
  }

 private:
  std::string_view rest_;
};

}  // namespace culprit
