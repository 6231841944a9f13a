#pragma once

#include "model/attributed_log.hpp"
#include "model/job.hpp"

namespace culprit {

/// Ties the logs' plain lines to ranks, and finds those that only one rank or one host printed. The ranks must have
/// their hosts.
void record_remarks(const AttemptLogs& logs, Job& job);

}  // namespace culprit
