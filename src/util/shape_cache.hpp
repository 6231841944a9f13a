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
  static constexpr std::size_t longest_text = 2048;

  struct Entry {
    std::string text;
    Result result{};
  };

  /// The entry for a text of this shape. A new one is filled by `search(entry.text, entry.result)`. The text must not
  /// be empty.
  template <typename Search>
  const Entry& find(std::string_view text, Search search) {
    Bucket& bucket = (*buckets_)[text.size() % Size];
    for (const Entry& entry : bucket.entries) {
      if (entry.text.size() == text.size() && differ_only_in_digits(entry.text, text)) {
        return entry;
      }
    }
    Entry& entry = bucket.entries[bucket.misses++ % bucket.entries.size()];
    entry.text = text;
    search(entry.text, entry.result);
    return entry;
  }

 private:
  struct Bucket {
    std::array<Entry, 4> entries;
    std::size_t misses = 0;
  };

  std::unique_ptr<std::array<Bucket, Size>> buckets_ = std::make_unique<std::array<Bucket, Size>>();
};

}  // namespace culprit
