#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace culprit {

bool differ_only_in_digits(std::string_view a, std::string_view b);

/// Remembers what was found in the last few shapes of line. Every rank prints the same messages with other numbers in
/// them, so a search that treats all digits alike need run only once for each shape. For one thread only.
template <typename Result, std::size_t Size>
class ShapeCache {
 public:
  struct Entry {
    std::string text;
    Result result{};
  };

  /// The entry for a text of this shape. A new one is filled by `search(entry.text, entry.result)`. It is valid until
  /// the next call.
  template <typename Search>
  const Entry& find(std::string_view text, Search search) {
    constexpr std::size_t longest_text = 2048;
    if (text.empty() || text.size() > longest_text) {
      return fill(uncached_, text, search);
    }
    Bucket& bucket = (*buckets_)[text.size() % Size];
    for (const Entry& entry : bucket.entries) {
      if (entry.text.size() == text.size() && differ_only_in_digits(entry.text, text)) {
        return entry;
      }
    }
    return fill(bucket.entries[bucket.misses++ % bucket.entries.size()], text, search);
  }

 private:
  template <typename Search>
  static const Entry& fill(Entry& entry, std::string_view text, Search& search) {
    entry.text = text;
    search(entry.text, entry.result);
    return entry;
  }

  struct Bucket {
    std::array<Entry, 4> entries;
    std::size_t misses = 0;
  };

  Entry uncached_;
  std::unique_ptr<std::array<Bucket, Size>> buckets_ = std::make_unique<std::array<Bucket, Size>>();
};

/// `Search(text)`, which runs once for each shape of text on each thread. It must not tell one digit from another.
template <auto Search>
auto once_per_shape(std::string_view text) {
  using Result = decltype(Search(text));
  thread_local ShapeCache<Result, 128> shapes;
  return shapes.find(text, [](std::string_view shape, Result& result) { result = Search(shape); }).result;
}

}  // namespace culprit
