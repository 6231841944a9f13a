#pragma once

#include <vector>

#include "model/attributed_log.hpp"

namespace culprit {

/// Divides the logs of a job that restarted between its attempts, the oldest first. There is always at least one.
std::vector<AttemptLogs> split_attempts(AttemptLogs logs, unsigned threads);

}  // namespace culprit
