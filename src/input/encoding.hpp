#pragma once

#include <string_view>

#include "input/stream.hpp"

namespace culprit {

/// Whether these first bytes are UTF-16, as PowerShell saves a log, or begin with UTF-8's byte-order mark.
bool needs_transcoding(std::string_view head);

/// The text as UTF-8 without a byte-order mark. `source` must outlive the result.
Stream transcode(Stream& source);

}  // namespace culprit
