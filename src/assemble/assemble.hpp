#pragma once

#include <vector>

#include "culprit/analyze.hpp"
#include "model/job.hpp"

namespace culprit {

/// Assigns each observation to its rank, and returns one Job per attempt, the oldest first. The result does not depend
/// on the order of `files`. Throws InputError if they belong to several jobs, or do not fit the options.
std::vector<Job> assemble(std::vector<FileFacts> files, const Options& options = {});

}  // namespace culprit
