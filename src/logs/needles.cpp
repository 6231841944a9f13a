#include "logs/needles.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

constexpr std::size_t word_size = 6;
constexpr unsigned table_bits = 17;
constexpr unsigned bucket_bits = 11;
constexpr unsigned short_table_bits = 12;
static_assert(NeedleSet::fast_length == (2 * word_size) - 1);
static_assert(std::endian::native == std::endian::little);

/// Hashes the first six bytes. Loading eight is fastest, and the multiplication shifts the last two out.
std::uint64_t hash_word(const char* bytes, std::size_t size = sizeof(std::uint64_t)) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, size);
  return word * (0x9E3779B97F4A7C15ULL << (64 - (8 * word_size)));
}

std::size_t slot(std::uint64_t hash) { return hash >> (64 - table_bits); }
std::size_t bucket(std::uint64_t hash) { return hash >> (64 - bucket_bits); }
std::size_t short_slot(std::uint32_t three) { return (three * 0x9E3779B1U) >> (32 - short_table_bits); }

}  // namespace

NeedleSet::NeedleSet(std::vector<std::string_view> needles)
    : needles_(std::move(needles)),
      bucket_starts_((std::size_t{1} << bucket_bits) + 1),
      table_(std::size_t{1} << table_bits) {
  for (std::size_t index = 0; index < needles_.size(); ++index) {
    needles_[index] = needles_[index].substr(0, longest_needle);
    if (needles_[index].size() < fast_length) {
      short_needles_.push_back(index);
      continue;
    }
    for (std::size_t offset = 0; offset < word_size; ++offset) {
      const std::uint64_t hash = hash_word(&needles_[index][offset], word_size);
      words_.push_back({hash, index, offset});
      table_[slot(hash)] = 1;
      ++bucket_starts_[bucket(hash) + 1];
    }
  }
  std::ranges::sort(words_, {}, &Word::hash);
  std::partial_sum(bucket_starts_.begin(), bucket_starts_.end(), bucket_starts_.begin());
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
bool NeedleSet::confirm(std::string_view text, std::size_t at, std::uint64_t hash, OnHit on_hit) const {
  return table_[slot(hash)] != 0 &&
         std::any_of(words_.begin() + bucket_starts_[bucket(hash)], words_.begin() + bucket_starts_[bucket(hash) + 1],
                     [&](const Word& word) {
                       return word.hash == hash && at >= word.offset &&
                              text.substr(at - word.offset).starts_with(needles_[word.needle]) && on_hit(word.needle);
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
  constexpr std::size_t step = 4 * word_size;
  const auto may_hit = [table = table_.data(), bytes = text.data()](std::size_t at) {
    return table[slot(hash_word(bytes + at))];
  };
  for (std::size_t at = 0; at + word_size <= text.size(); at += step) {
    // Four words for one branch.
    while (at + step + sizeof(std::uint64_t) <= text.size() &&
           (may_hit(at) | may_hit(at + word_size) | may_hit(at + (2 * word_size)) | may_hit(at + (3 * word_size))) ==
               0) {
      at += step;
    }
    for (std::size_t word = at; word < at + step && word + word_size <= text.size(); word += word_size) {
      const bool is_near_end = word + sizeof(std::uint64_t) > text.size();
      if (confirm(text, word, is_near_end ? hash_word(&text[word], word_size) : hash_word(&text[word]), on_hit)) {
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
