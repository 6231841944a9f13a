#pragma once

#include <optional>

#include "input/archive.hpp"

namespace culprit {

/// Takes one layer of gzip off with ISA-L, which is three times as fast as zlib. `packed` must outlive the result.
/// Nothing in the static binary, since Debian has no static ISA-L; libarchive then does the work. Throws ReadError.
std::optional<Stream> inflate_gzip(Stream& packed, ExpansionGuard& guard);

}  // namespace culprit
