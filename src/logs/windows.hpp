#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "input/stream.hpp"
#include "logs/needles.hpp"

namespace culprit {

using LineHandler = std::function<void(std::string_view text, std::uint64_t number)>;

/// Hands on, in order, the lines worth parsing: a file's head, its tail, and a block to either side of each needle.
/// The rest is only counted. A line longer than a block comes in pieces.
void read_windows(Stream& stream, const NeedleSet& needles, const LineHandler& handle);

}  // namespace culprit
