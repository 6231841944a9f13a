#pragma once

#include "model/attributed_log.hpp"

namespace culprit {

/// Gives each line of one attempt its phase, and notes in `job` what the attempt survived. The lines must have their
/// ranks. docs/incident.md gives the method.
void mark_phases(AttemptLogs& logs, Job& job, unsigned threads);

}  // namespace culprit
