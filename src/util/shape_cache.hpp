// A search that treats all digits alike need run only once for each shape of line.
#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "util/line_shape.hpp"
#include "util/text.hpp"

namespace culprit {

/// Remembers what one search found in the recent shapes. For one thread only.
template <typename Result>
class ShapeCache {
 public:
  /// The result for the text that `key` names. If it is not known, `search(result)` must overwrite it. The result is
  /// valid until the next call.
  template <typename Search>
  const Result& find(ShapeKey key, Search search) {
    Entry& entry = (*entries_)[key.shape % entries_->size()];
    return entry.key == key && key.shape != 0 ? entry.result : fill(entry, key, search);
  }

 private:
  struct Entry {
    ShapeKey key;
    Result result{};
  };

  // Kept out of line, so that the common case is a few instructions.
  template <typename Search>
  [[gnu::noinline]] static const Result& fill(Entry& entry, ShapeKey key, Search search) {
    entry.key = {};
    search(entry.result);
    entry.key = key;
    return entry.result;
  }

  std::unique_ptr<std::array<Entry, 512>> entries_ = std::make_unique<std::array<Entry, 512>>();
};

/// `Search(text)`, which runs once for each shape of text on each thread. It must not tell one digit from another.
template <auto Search>
auto once_per_shape(std::string_view text) {
  using Result = decltype(Search(text));
  thread_local ShapeCache<Result> results;
  return results.find(shape_key_of(text), [text](Result& result) { result = Search(text); });
}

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
std::size_t find_in_shape(std::string_view text) {
  thread_local LiteralSearch search{Literals.view()...};
  return search.find(text);
}

/// The same as contains_any(), and as quick as find_in_shape().
template <DigitFreeLiteral... Literals>
bool shape_contains(std::string_view text) {
  return find_in_shape<Literals...>(text) != std::string_view::npos;
}

}  // namespace culprit
