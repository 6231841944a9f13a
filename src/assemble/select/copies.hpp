#pragma once

#include <vector>

#include "model/facts.hpp"

namespace culprit {

/// Keeps one copy of a log that is present twice, in two files or in one, and of a whole folder. `files` is sorted by
/// name.
void drop_copies(std::vector<FileFacts>& files, unsigned threads);

}  // namespace culprit
