#pragma once

#include <vector>

#include "culprit/analyze.hpp"
#include "input/file.hpp"
#include "model/job.hpp"

namespace culprit {

/// Searches `Options::healthy_job` for the likes of the attempts' odd lines, which are then odd no longer. Throws
/// InputError if it holds no log.
void clear_usual_lines(std::vector<Job>& attempts, const Options& options, ReadMeter& meter);

}  // namespace culprit
