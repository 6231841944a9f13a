#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "util/shared_text.hpp"

namespace culprit {

/// The text of a log line, held as its shape and its digits. Every rank prints the same messages with other numbers in
/// them, and such lines share one copy of the shape.
class LineText {
 public:
  LineText() = default;
  explicit LineText(std::string_view text);
  // Implicit, so that it can be initialised like a string.
  LineText(const std::string& text) : LineText(std::string_view(text)) {}

  std::string str() const;
  std::size_t size() const { return shape_.view().size(); }
  bool empty() const { return shape_.empty(); }

  /// The text with its first 48 digits set to zero. Words can be searched for in it without rebuilding the text.
  std::string_view shape() const { return shape_; }

  std::size_t hash() const;

  bool operator==(const LineText&) const = default;
  /// An order for maps; it is not alphabetical.
  std::strong_ordering operator<=>(const LineText& other) const;

 private:
  SharedText shape_;
  /// The first digits, in four bits each, for which the shape has zeros. Any further ones stay in the shape.
  std::array<std::uint64_t, 3> digits_{};
};

}  // namespace culprit
