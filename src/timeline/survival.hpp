#pragma once

#include "model/attributed_log.hpp"

namespace culprit {

/// Marks the lines that the job demonstrably outlived, and notes the errors among them in `job`.
void mark_survived(AttemptLogs& logs, Job& job, unsigned threads);

}  // namespace culprit
