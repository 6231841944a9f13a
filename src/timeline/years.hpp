#pragma once

#include <vector>

#include "model/facts.hpp"

namespace culprit {

/// Gives each timestamp without a year the year of the timestamps around it, or of the job's other files.
void settle_years(std::vector<FileFacts>& files, unsigned threads = 1);

}  // namespace culprit
