#pragma once

#include <vector>

#include "culprit/analyze.hpp"
#include "model/job.hpp"

namespace culprit {

/// Decides whose each observation is, and gives one Job for each attempt, the oldest first. The result does not depend
/// on the order of `files`. Throws InputError where they are of several jobs, or do not fit the options.
std::vector<Job> assemble(std::vector<FileFacts> files, const Options& options = {});

}  // namespace culprit
