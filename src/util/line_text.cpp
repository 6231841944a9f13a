#include "util/line_text.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "util/shape_cache.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

constexpr std::size_t digits_per_integer = 16;

struct TextShape {
  SharedText text;  ///< Empty if it has digits left, and so cannot be shared.
  std::vector<std::uint32_t> digit_places;
};

std::string with_zeros_at(std::string_view text, const std::vector<std::uint32_t>& places) {
  std::string zeroed(text);
  for (const std::uint32_t place : places) {
    zeroed[place] = '0';
  }
  return zeroed;
}

void find_digits(std::string_view text, std::size_t most, TextShape& shape) {
  shape.digit_places.clear();
  for (std::uint32_t place = 0; place < text.size(); ++place) {
    if (is_digit(text[place])) {
      shape.digit_places.push_back(place);
    }
  }
  shape.text = shape.digit_places.size() <= most ? with_zeros_at(text, shape.digit_places) : SharedText();
  shape.digit_places.resize(std::min(most, shape.digit_places.size()));
}

}  // namespace

LineText::LineText(std::string_view text) {
  thread_local ShapeCache<TextShape> shapes;
  const TextShape& shape = shapes.find(
      shape_key_of(text), [&](TextShape& found) { find_digits(text, digits_.size() * digits_per_integer, found); });
  const std::vector<std::uint32_t>& places = shape.digit_places;
  shape_ = shape.text.empty() ? with_zeros_at(text, places) : shape.text;
  for (std::size_t first = 0; first < places.size(); first += digits_per_integer) {
    std::uint64_t word = 0;
    for (std::size_t index = std::min(first + digits_per_integer, places.size()); index-- > first;) {
      word = (word << 4U) | static_cast<std::uint64_t>(text[places[index]] - '0');
    }
    digits_[first / digits_per_integer] = word;
  }
}

std::string LineText::str() const {
  std::string text(shape_);
  std::size_t place = text.find('0');
  for (std::uint64_t word : digits_) {
    for (std::size_t count = 0; count < digits_per_integer && place != std::string::npos; ++count, word >>= 4U) {
      text[place] = static_cast<char>('0' + (word & 0xFU));
      place = text.find('0', place + 1);
    }
  }
  return text;
}

std::size_t LineText::hash() const {
  const std::hash<std::string_view> hash_of;
  return (hash_of(shape_) * 1'000'003) ^ hash_of({reinterpret_cast<const char*>(digits_.data()), sizeof digits_});
}

std::strong_ordering LineText::operator<=>(const LineText& other) const {
  const std::strong_ordering by_digits = digits_ <=> other.digits_;
  return std::is_eq(by_digits) ? shape_.view() <=> other.shape_.view() : by_digits;
}

}  // namespace culprit
