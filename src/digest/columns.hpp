// A dump's operations are most of a digest, so they are stored by column: one delta-encoded string per field.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/facts.hpp"

namespace culprit {

using Columns = std::map<std::string, std::string>;

Columns encode_columns(const std::vector<Operation>& operations);

/// `dump` has the groups and calls that the operations refer to. Throws RecordError.
std::vector<Operation> decode_columns(const Columns& columns, const Dump& dump);

}  // namespace culprit
