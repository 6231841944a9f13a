#pragma once

#include "culprit/analyze.hpp"
#include "logs/read_log.hpp"

namespace culprit {

/// A text file is a job's log, a host's, a list of pods, or several of these at once. Throws ReadError.
void read_text(Stream& stream, const Catalog& catalog, const Options& options, const LogAccess& access,
               FileFacts& facts);

}  // namespace culprit
