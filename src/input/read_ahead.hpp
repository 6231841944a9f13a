#pragma once

#include "input/stream.hpp"

namespace culprit {

/// The same bytes, which another thread reads a little ahead, so that decompressing and scanning overlap. `source` must
/// outlive the result, and must never block: the result waits for that thread when it is destroyed.
Stream read_ahead(Stream& source);

}  // namespace culprit
