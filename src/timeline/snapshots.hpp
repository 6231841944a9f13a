#pragma once

#include "model/attributed_log.hpp"

namespace culprit {

/// Of the stacks that a job saves every minute, only the last two from before its end show where it stood. The rest,
/// and all that the job went on after, are marked as survived.
void leave_snapshots_behind(AttemptLogs& logs);

}  // namespace culprit
