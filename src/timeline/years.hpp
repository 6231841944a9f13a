#pragma once

#include <vector>

#include "model/facts.hpp"

namespace culprit {

/// Gives the stamps that have no year the one that the stamps around them, or the job's other files, show.
void settle_years(std::vector<FileFacts>& files);

}  // namespace culprit
