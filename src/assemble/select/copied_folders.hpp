#pragma once

#include <vector>

#include "model/facts.hpp"

namespace culprit {

/// Whether some line of the log names its rank, so that no other rank or node could have written the same log.
bool names_a_rank(const Log& log);

/// Empties the files of a folder that only repeats another, such as `run2/` beside `run1/`. `files` is sorted by name.
void drop_copied_folders(std::vector<FileFacts>& files);

}  // namespace culprit
