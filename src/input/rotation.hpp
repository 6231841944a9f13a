#pragma once

#include <vector>

#include "input/discover.hpp"

namespace culprit {

/// The pieces of one file, the oldest first. A log that was rotated has several: "train.log.2.gz", "train.log.1",
/// "train.log".
using FilePieces = std::vector<InputFile>;

std::vector<FilePieces> join_rotated(std::vector<InputFile> files);

}  // namespace culprit
