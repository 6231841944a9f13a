#pragma once

#include <vector>

#include "model/attributed_log.hpp"

namespace culprit {

/// Moves to `skipped` the logs that an earlier run left in the same folder.
void drop_earlier_runs(AttemptLogs& logs, std::vector<Skipped>& skipped);

/// Divides the logs of a job that restarted between its attempts, the oldest first. There is always at least one.
std::vector<AttemptLogs> split_attempts(AttemptLogs logs);

}  // namespace culprit
