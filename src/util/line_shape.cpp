#include "util/line_shape.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <string>

#include "util/text.hpp"

namespace culprit {
namespace {

using Bytes = unsigned char __attribute__((vector_size(16)));
using Halves = std::uint64_t __attribute__((vector_size(16)));

template <typename Word>
Word load(const char* bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// `shape` is as long as the text, and has a zero for each digit.
bool has_shape(std::string_view text, const char* shape) {
  if (text.size() < sizeof(Bytes)) {
    return std::equal(text.begin(), text.end(), shape,
                      [](char c, char known) { return (is_digit(c) ? '0' : c) == known; });
  }
  const auto agree = [&](std::size_t at) {
    const auto known = load<Bytes>(shape + at);
    return load<Bytes>(text.data() + at) - known <= reinterpret_cast<Bytes>((known == '0') & 9);
  };
  auto all = agree(text.size() - sizeof(Bytes));
  for (std::size_t at = 0; at + sizeof(Bytes) < text.size(); at += sizeof(Bytes)) {
    all &= agree(at);
  }
  const auto halves = reinterpret_cast<Halves>(all);
  return (halves[0] & halves[1]) == UINT64_MAX;
}

/// Samples the start, the middle and the end. It ignores the low half of each byte that is no letter, and so all
/// digits.
std::uint64_t hash_shape(std::string_view text) {
  constexpr std::uint64_t multiplier = 0x9E3779B97F4A7C15U;
  std::uint64_t hash = text.size() * multiplier;
  if (text.size() >= sizeof hash) {
    const std::size_t last = text.size() - sizeof hash;
    for (const std::size_t at : {std::size_t{0}, last / 2, last}) {
      const auto word = load<std::uint64_t>(text.data() + at);
      hash = (hash ^ (word & ~(((~word >> 6U) & 0x0101010101010101U) * 0x0FU))) * multiplier;
    }
  }
  return hash;
}

/// A hash table of the newest shapes. Each new one replaces the oldest.
class RecentShapes {
 public:
  std::uint64_t find_or_add(std::string_view text) {
    constexpr int most_compared = 8;
    std::uint64_t& newest = newest_by_hash_[hash_shape(text) >> (64U - hash_bits)];
    std::uint64_t number = newest;
    for (int compared = 0; compared < most_compared && number != 0 && count_ - number < shapes_.size(); ++compared) {
      const Shape& shape = shapes_[number % shapes_.size()];
      if (shape.text.size() == text.size() && has_shape(text, shape.text.data())) {
        return number;
      }
      number = shape.older;
    }
    Shape& shape = shapes_[++count_ % shapes_.size()];
    shape.text = text;
    for (char& c : shape.text) {
      c = is_digit(c) ? '0' : c;
    }
    shape.older = newest;
    return newest = count_;
  }

 private:
  static constexpr unsigned hash_bits = 11;

  struct Shape {
    std::string text;
    std::uint64_t older = 0;  ///< The shape before this one with the same hash.
  };

  std::array<Shape, 512> shapes_;
  std::array<std::uint64_t, std::size_t{1} << hash_bits> newest_by_hash_{};
  std::uint64_t count_ = 0;
};

}  // namespace

ShapeKey look_up_shape(std::string_view text) {
  constexpr std::size_t longest_shape = 2048;
  if (text.empty() || text.size() > longest_shape) {
    return {};
  }
  thread_local const auto shapes = std::make_unique<RecentShapes>();
  return {shapes->find_or_add(text), 0, static_cast<std::uint32_t>(text.size())};
}

}  // namespace culprit
