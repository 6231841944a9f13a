#pragma once

#include <string>

#include "culprit/analyze.hpp"
#include "input/stream.hpp"
#include "logs/catalog.hpp"
#include "model/facts.hpp"

namespace culprit {

/// Hands a file to the reader for its kind. Bad input never throws: it becomes a problem in the result.
FileFacts read_file(std::string name, Stream& stream, const Catalog& catalog, PickleDecoder decoder);

}  // namespace culprit
