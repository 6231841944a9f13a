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

/// How a log can be read on several threads.
struct LogAccess {
  File* file = nullptr;  ///< Where a plain file holds the same bytes as the stream, it can be scanned in parts.
  std::function<unsigned()> threads;  ///< Called repeatedly, since cores become free as other files finish.
  bool reads_ahead = false;           ///< The stream is slow to unpack, and a core is free to do that.
};

/// With `reads_ahead`, another thread reads the stream.
void read_windows(Stream& stream, const Catalog& catalog, const LineSink& sink, bool reads_ahead = false);
void read_windows(const LogAccess& log, const Catalog& catalog, const LineSink& sink);

}  // namespace culprit
