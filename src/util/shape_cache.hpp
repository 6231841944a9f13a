// A search that treats all digits alike need run only once for each shape of line.
#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "util/line_shape.hpp"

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

}  // namespace culprit
