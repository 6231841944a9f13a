#pragma once

#include <vector>

#include "model/job.hpp"

namespace culprit {

/// Decides whose each observation is, and gives one Job for each attempt, the oldest first. The result does not depend
/// on the order of `files`.
std::vector<Job> assemble(std::vector<FileFacts> files);

}  // namespace culprit
