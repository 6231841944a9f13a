#pragma once

#include "input/stream.hpp"
#include "logs/catalog.hpp"
#include "logs/windows.hpp"
#include "model/facts.hpp"

namespace culprit {

/// Fills `facts.log`. If the stream fails part way, what was read is kept and the error goes in `facts.problems`.
void read_log(Stream& stream, const Catalog& catalog, FileFacts& facts, const LogAccess& access = {},
              bool keep_context = false);

}  // namespace culprit
