#pragma once

#include <compare>
#include <cstddef>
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
  // Implicit, so that it is made as a string is.
  LineText(const std::string& text) : LineText(std::string_view(text)) {}

  std::string str() const;
  std::size_t size() const { return shape_.view().size(); }
  bool empty() const { return shape_.empty(); }

  /// The text with every digit a zero, which serves to search for words without putting the text together.
  std::string_view shape() const { return shape_; }

  std::size_t hash() const;

  bool operator==(const LineText&) const = default;
  /// An order for maps, which is not the alphabet's.
  std::strong_ordering operator<=>(const LineText& other) const;

 private:
  SharedText shape_;
  SharedText digits_;
};

}  // namespace culprit
