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

struct TextShape {
  SharedText text;
  std::vector<std::uint32_t> digit_places;
};

void find_digits(std::string_view text, TextShape& shape) {
  std::string zeroed(text);
  shape.digit_places.clear();
  for (std::uint32_t place = 0; place < zeroed.size(); ++place) {
    if (is_digit(zeroed[place])) {
      zeroed[place] = '0';
      shape.digit_places.push_back(place);
    }
  }
  shape.text = zeroed;
}

}  // namespace

LineText::LineText(std::string_view text) {
  thread_local ShapeCache<TextShape, 64> shapes;
  thread_local std::string buffer;
  const TextShape& shape = shapes.find(text, find_digits).result;
  buffer.resize(shape.digit_places.size());
  std::ranges::transform(shape.digit_places, buffer.begin(), [text](std::uint32_t place) { return text[place]; });
  shape_ = shape.text;
  digits_ = buffer;
}

std::string LineText::str() const {
  std::string text(shape_);
  std::size_t place = 0;
  for (const char digit : digits_.view()) {
    place = text.find('0', place);
    text[place++] = digit;
  }
  return text;
}

std::size_t LineText::hash() const {
  const std::hash<std::string_view> hash_of;
  return (hash_of(shape_) * 1'000'003) ^ hash_of(digits_);
}

std::strong_ordering LineText::operator<=>(const LineText& other) const {
  return std::pair(digits_.view(), shape_.view()) <=> std::pair(other.digits_.view(), other.shape_.view());
}

}  // namespace culprit
