#pragma once

#include <vector>

#include "culprit/analyze.hpp"
#include "input/file.hpp"
#include "model/job.hpp"

namespace culprit {

/// Searches `Options::healthy_job` for lines like the attempts' odd lines, and clears `is_odd` on those it finds.
/// Throws InputError if it holds no log.
void clear_usual_lines(std::vector<Job>& attempts, const Options& options, ReadMeter& meter);

}  // namespace culprit
