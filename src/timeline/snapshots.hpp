#pragma once

#include "model/attributed_log.hpp"

namespace culprit {

/// Of the stacks that a job saves every minute, only the last two before its end show where it was stuck. The others,
/// and any after which the job went on, are marked as survived.
void leave_snapshots_behind(AttemptLogs& logs);

}  // namespace culprit
