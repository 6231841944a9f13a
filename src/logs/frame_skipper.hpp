#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "logs/catalog.hpp"
#include "logs/prefix.hpp"

namespace culprit {

/// Skips the frames of a stack that add nothing: those of a C++ stack after the first, and those of a collective's
/// Python stack after the user's innermost. They are three quarters of the lines of a large failure.
class FrameSkipper {
 public:
  /// A line that holds one of the catalog's window needles is never passed over, since another message may be glued to
  /// it.
  explicit FrameSkipper(const Catalog& catalog) : catalog_(catalog) {}

  /// Whether this is the next frame of such a stack.
  bool skips(std::string_view text);

  /// Takes note of a line that was read in full. `line` is what was made of `text`.
  void note(std::string_view text, const Line& line, bool gave_event);

 private:
  const Catalog& catalog_;
  std::string lead_;                        ///< All that stands before a frame's number.
  std::optional<std::int64_t> next_frame_;  ///< Empty outside such a stack.
};

}  // namespace culprit
