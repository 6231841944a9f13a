#pragma once

#include <string_view>

#include "culprit/analyze.hpp"
#include "model/facts.hpp"

namespace culprit {

/// Each fills `facts.dump` with as much as can be trusted, and `facts.problems` with what is wrong.
void read_pickle_dump(std::string_view bytes, PickleDecoder decoder, FileFacts& facts, bool keep_stacks = false);
void read_json_dump(std::string_view bytes, FileFacts& facts, bool keep_stacks = false);

}  // namespace culprit
