#include "logs/needles.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

constexpr std::size_t word_size = 8;
constexpr std::size_t stride = 4;
constexpr unsigned table_bits = 17;
constexpr unsigned short_table_bits = 12;
static_assert(NeedleSet::fast_length == word_size + stride - 1);

std::uint64_t load(std::string_view text, std::size_t at) {
  std::uint64_t word = 0;
  std::memcpy(&word, &text[at], word_size);
  return word;
}

std::uint64_t hash(std::uint64_t word) { return word * 0x9E3779B97F4A7C15ULL; }
std::size_t slot(std::uint64_t word) { return hash(word) >> (64 - table_bits); }
std::size_t short_slot(std::uint32_t three) { return (three * 0x9E3779B1U) >> (32 - short_table_bits); }
/// Three more bits of the hash, which spare most chance hits the search.
unsigned tag(std::uint64_t word) { return 1U << ((hash(word) >> (61 - table_bits)) & 7U); }

}  // namespace

NeedleSet::NeedleSet(std::vector<std::string_view> needles)
    : needles_(std::move(needles)), table_(std::size_t{1} << table_bits) {
  for (std::size_t index = 0; index < needles_.size(); ++index) {
    needles_[index] = needles_[index].substr(0, longest_needle);
    if (needles_[index].size() < fast_length) {
      short_needles_.push_back(index);
      continue;
    }
    for (std::size_t offset = 0; offset < stride; ++offset) {
      const std::uint64_t bytes = load(needles_[index], offset);
      words_.push_back({bytes, index, offset});
      table_[slot(bytes)] = static_cast<std::uint8_t>(table_[slot(bytes)] | tag(bytes));
    }
  }
  std::ranges::sort(words_, {}, &Word::bytes);
  constexpr std::size_t worth_a_table = 6;
  if (short_needles_.size() >= worth_a_table && short_needles_.size() <= 32 &&
      std::ranges::all_of(short_needles_, [&](std::size_t index) { return needles_[index].size() >= 3; })) {
    short_ends_.resize(std::size_t{1} << short_table_bits);
    for (std::size_t bit = 0; bit < short_needles_.size(); ++bit) {
      std::uint32_t last_three = 0;
      for (const char c : needles_[short_needles_[bit]]) {
        last_three = (last_three | static_cast<unsigned char>(c)) << 8U;
      }
      short_ends_[short_slot(last_three)] |= 1U << bit;
    }
  }
}

template <typename OnHit>
bool NeedleSet::confirm(std::string_view text, std::size_t at, OnHit on_hit) const {
  const std::uint64_t bytes = load(text, at);
  return (table_[slot(bytes)] & tag(bytes)) != 0 &&
         std::ranges::any_of(std::ranges::equal_range(words_, bytes, {}, &Word::bytes), [&](const Word& word) {
           return at >= word.offset && text.substr(at - word.offset).starts_with(needles_[word.needle]) &&
                  on_hit(word.needle);
         });
}

template <typename OnHit>
bool NeedleSet::scan_short(std::string_view text, OnHit on_hit) const {
  const auto is_found = [&](std::size_t index) { return contains(text, needles_[index]) && on_hit(index); };
  if (short_ends_.empty()) {
    return std::ranges::any_of(short_needles_, is_found);
  }
  std::uint32_t possible = 0;
  std::uint32_t last_three = 0;
  for (const char c : text) {
    last_three = (last_three | static_cast<unsigned char>(c)) << 8U;
    possible |= short_ends_[short_slot(last_three)];
  }
  for (; possible != 0; possible &= possible - 1) {
    if (is_found(short_needles_[std::countr_zero(possible)])) {
      return true;
    }
  }
  return false;
}

template <typename OnHit>
bool NeedleSet::scan(std::string_view text, OnHit on_hit) const {
  constexpr std::size_t step = 4 * stride;
  const std::uint8_t* const table = table_.data();
  for (std::size_t at = 0; at + word_size <= text.size(); at += step) {
    // Four words for one branch.
    while (at + step + word_size <= text.size() &&
           (table[slot(load(text, at))] | table[slot(load(text, at + stride))] |
            table[slot(load(text, at + (2 * stride)))] | table[slot(load(text, at + (3 * stride)))]) == 0) {
      at += step;
    }
    for (std::size_t word = at; word < at + step && word + word_size <= text.size(); word += stride) {
      if (confirm(text, word, on_hit)) {
        return true;
      }
    }
  }
  return scan_short(text, on_hit);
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
