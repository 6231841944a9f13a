#pragma once

#include "dumps/dump_stack.hpp"
#include "model/facts.hpp"

namespace culprit {

/// Turns what a decoder read into the model: resolves batches and peers, and drops old history. Throws DumpError.
/// Of a dump that was `cut`, which has lost its newest entries, only the groups and their counters are kept.
Dump build_dump(const DumpStack& stack, bool cut);

}  // namespace culprit
