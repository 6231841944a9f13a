// Most of a log is never parsed. Both functions hand on, in order, the same lines: a file's head, its tail, and some
// tens of KiB to either side of each needle. The rest is only counted, and searched for steps (gap_search.hpp).
// A very long line comes in pieces.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "input/file.hpp"
#include "logs/gap_search.hpp"
#include "logs/needles.hpp"

namespace culprit {

/// A plain file that can be scanned on several threads.
struct SeekableLog {
  File* file = nullptr;
  std::function<unsigned()> threads;  ///< Asked again and again: cores fall idle as the other files end.
};

void read_windows(Stream& stream, const Catalog& catalog, const LineSink& sink);
void read_windows(const SeekableLog& log, const Catalog& catalog, const LineSink& sink);

}  // namespace culprit
