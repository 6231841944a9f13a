// Searches for fixed text in the line that is being parsed, remembered for the line's shape.
#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "util/shape_cache.hpp"
#include "util/text.hpp"

namespace culprit {

/// A literal as a template argument. One that holds a digit does not compile.
template <std::size_t Size>
struct DigitFreeLiteral {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): the type of a literal.
  consteval DigitFreeLiteral(const char (&literal)[Size]) {
    for (std::size_t index = 0; index < Size; ++index) {
      letters[index] = is_digit(literal[index]) ? throw std::invalid_argument("has a digit") : literal[index];
    }
  }

  constexpr std::string_view view() const { return {letters.data(), Size - 1}; }

  std::array<char, Size> letters{};
};

/// A search for the first of some literals without digits, which remembers what it found in parts of the current line.
class LiteralSearch {
 public:
  explicit LiteralSearch(std::initializer_list<std::string_view> literals);

  std::size_t find(std::string_view text);

 private:
  std::vector<std::string_view> literals_;
  ShapeCache<std::size_t> places_;
};

/// The same as find_text(), for the first of the literals that the text holds. It is far quicker for a part of the
/// current line.
template <DigitFreeLiteral... Literals>
std::size_t cached_find(std::string_view text) {
  thread_local LiteralSearch search{Literals.view()...};
  return search.find(text);
}

/// The same as contains_any(), and as quick as cached_find().
template <DigitFreeLiteral... Literals>
bool cached_contains(std::string_view text) {
  return cached_find<Literals...>(text) != std::string_view::npos;
}

}  // namespace culprit
