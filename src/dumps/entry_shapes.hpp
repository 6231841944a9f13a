#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dumps/entry.hpp"
#include "dumps/pickle_reader.hpp"

namespace culprit {

/// A cache of entries' byte patterns ("shapes"). Training repeats, and PyTorch pickles each string and frame once, so
/// most entries match an earlier one except for their numbers. Comparing bytes is ten times as fast as running opcodes.
class EntryShapes {
 public:
  /// Remembers an entry that was decoded from `bytes`, unless they hold anything but numbers, containers and values
  /// from the memo. The memo only grows, so the same bytes will mean the same again.
  void learn(std::string_view bytes, const Entry& entry, std::span<const Value> memo);

  /// If `bytes` begin with a known shape and sound numbers, fills the entry and gives its length. Else 0.
  std::size_t read(std::string_view bytes, Entry& entry);

 private:
  /// The position of a number that varies between entries of one shape, and the field that it fills.
  struct Hole {
    std::uint32_t offset = 0;
    Opcode opcode = Opcode::binint1;
    Field field = Field::other;
    bool ends_tensor = false;  ///< It is the last extent of one of the input's shapes.
  };

  struct Shape {
    std::string bytes;
    std::string mask;  ///< Zero over every number.
    std::vector<Hole> holes;
    std::int64_t scalar_inputs = 0;
    Entry entry;
    std::vector<std::size_t> successors;  ///< The shapes that have come next, the latest first.
  };

  class Tracer;

  static bool fits(const Shape& shape, std::string_view bytes);
  static bool fill(const Shape& shape, std::string_view bytes, Entry& entry);

  std::vector<Shape> shapes_;
  std::size_t last_ = 0;
};

}  // namespace culprit
