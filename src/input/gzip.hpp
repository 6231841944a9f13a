#pragma once

#include <optional>

#include "input/archive.hpp"

namespace culprit {

/// Removes one layer of gzip with ISA-L, which is three times as fast as zlib. `packed` must outlive the result.
/// Returns nothing in the static binary, as Debian has no static ISA-L; libarchive is used then. Throws ReadError.
std::optional<Stream> inflate_gzip(Stream& packed, ExpansionGuard& guard);

}  // namespace culprit
