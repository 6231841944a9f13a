// Most of a log is never parsed. Both functions hand on, in order, the same lines: a file's head, its tail, and some
// tens of KiB to either side of each needle. The rest is only counted. A very long line comes in pieces.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "input/file.hpp"
#include "logs/needles.hpp"

namespace culprit {

using LineHandler = std::function<void(std::string_view text, std::uint64_t number)>;

/// A plain file that can be scanned on several threads.
struct SeekableLog {
  File* file = nullptr;
  std::function<unsigned()> threads;  ///< Asked again and again: cores fall idle as the other files end.
};

void read_windows(Stream& stream, const NeedleSet& needles, const LineHandler& handle);
void read_windows(const SeekableLog& log, const NeedleSet& needles, const LineHandler& handle);

}  // namespace culprit
