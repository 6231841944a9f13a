// Every rank prints the same messages with other numbers in them. Texts that differ only in digits have one shape.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace culprit {

/// Names a shape, or one stretch of a shape, on one thread. Texts with equal keys differ only in digits.
struct ShapeKey {
  std::uint64_t shape = 0;  ///< Counts up, and is never reused. It is 0 for a text that is empty or very long.
  std::uint32_t start = 0;
  std::uint32_t size = 0;

  bool operator==(const ShapeKey&) const = default;
};

/// Compares the text with the shapes that this thread has seen lately.
ShapeKey look_up_shape(std::string_view text);

/// Marks the line that this thread is parsing. Its shape is looked up once, and then gives the key of any part of it.
/// The line must not change while this lives.
class CurrentLine {
 public:
  explicit CurrentLine(std::string_view text) : outer_(current) { current = {address_of(text), look_up_shape(text)}; }
  CurrentLine(const CurrentLine&) = delete;
  CurrentLine& operator=(const CurrentLine&) = delete;
  ~CurrentLine() { current = outer_; }

  /// The key has no shape if the text is not a view into the current line.
  static ShapeKey key_of(std::string_view part) {
    const std::uintptr_t start = address_of(part) - current.address;
    return start < current.key.size && part.size() <= current.key.size - start
               ? ShapeKey{current.key.shape, static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(part.size())}
               : ShapeKey();
  }

 private:
  struct Marked {
    std::uintptr_t address;
    ShapeKey key;
  };

  static std::uintptr_t address_of(std::string_view text) { return reinterpret_cast<std::uintptr_t>(text.data()); }

  static constinit inline thread_local Marked current{0, {}};
  Marked outer_;
};

inline ShapeKey shape_key_of(std::string_view text) {
  const ShapeKey key = CurrentLine::key_of(text);
  return key.shape != 0 ? key : look_up_shape(text);
}

}  // namespace culprit
