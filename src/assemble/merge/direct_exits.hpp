#pragma once

#include "assemble/identify/attribution.hpp"

namespace culprit {

/// Records the exits that are told by task or by pid, with no node's launcher in between: srun, mpirun, Ray, vLLM,
/// DeepSpeed and the OOM killer. Those that cannot be tied to a rank stay among the job's unattributed reports.
void record_direct_exits(const AttemptLogs& logs, const Attribution& attribution, Job& job);

}  // namespace culprit
