#include "logs/needles.hpp"

#include <algorithm>
#include <cstring>

#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

constexpr std::size_t word_size = 8;
constexpr std::size_t stride = 4;
constexpr unsigned table_bits = 15;
static_assert(NeedleSet::fast_length == word_size + stride - 1);

std::uint64_t load(std::string_view text, std::size_t at) {
  std::uint64_t word = 0;
  std::memcpy(&word, &text[at], word_size);
  return word;
}

std::size_t slot(std::uint64_t word) { return (word * 0x9E3779B97F4A7C15ULL) >> (64 - table_bits); }

}  // namespace

NeedleSet::NeedleSet(std::vector<std::string_view> needles)
    : needles_(std::move(needles)), table_(std::size_t{1} << table_bits) {
  for (std::size_t index = 0; index < needles_.size(); ++index) {
    if (needles_[index].size() < fast_length) {
      short_needles_.push_back(index);
      continue;
    }
    for (std::size_t offset = 0; offset < stride; ++offset) {
      words_.push_back({load(needles_[index], offset), index, offset});
      table_[slot(words_.back().bytes)] = 1;
    }
  }
  std::ranges::sort(words_, {}, &Word::bytes);
}

template <typename OnHit>
bool NeedleSet::scan(std::string_view text, OnHit on_hit) const {
  const std::uint8_t* const table = table_.data();
  for (std::size_t at = 0; at + word_size <= text.size(); at += stride) {
    const std::uint64_t bytes = load(text, at);
    if (table[slot(bytes)] == 0) [[likely]] {
      continue;
    }
    for (const Word& word : std::ranges::equal_range(words_, bytes, {}, &Word::bytes)) {
      if (at >= word.offset && text.substr(at - word.offset).starts_with(needles_[word.needle]) &&
          on_hit(word.needle)) {
        return true;
      }
    }
  }
  return std::ranges::any_of(short_needles_,
                             [&](std::size_t index) { return contains(text, needles_[index]) && on_hit(index); });
}

bool NeedleSet::any_in(std::string_view text) const {
  return scan(text, [](std::size_t) { return true; });
}

void NeedleSet::find_all(std::string_view text, std::vector<std::size_t>& found) const {
  found.clear();
  scan(text, [&](std::size_t index) {
    found.push_back(index);
    return false;
  });
  sort_unique(found);
}

}  // namespace culprit
