#pragma once

#include <string>
#include <vector>

#include "culprit/analyze.hpp"
#include "input/rotation.hpp"
#include "input/stream.hpp"
#include "logs/catalog.hpp"
#include "logs/windows.hpp"
#include "model/facts.hpp"

namespace culprit {

/// Unwraps a file and hands what is inside to the reader for its kind; an archive gives facts for each member. Bad
/// input never throws: it becomes a problem in the result.
std::vector<FileFacts> read_stream(const std::string& name, Stream& stream, const Catalog& catalog,
                                   const Options& options, const LogAccess& on_disk = {});

/// The same for the pieces of a rotated log, which are read as one.
std::vector<FileFacts> read_rotated(const FilePieces& pieces, const Catalog& catalog, const Options& options,
                                    ReadMeter& meter);

}  // namespace culprit
