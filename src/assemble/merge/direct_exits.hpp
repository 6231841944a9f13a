#pragma once

#include "assemble/identify/attribution.hpp"

namespace culprit {

/// Records the exits reported by task or by pid, without a per-node launcher: by srun, mpirun, Ray, vLLM, DeepSpeed and
/// the OOM killer. Exits that cannot be tied to a rank stay among the job's unattributed reports.
void record_direct_exits(const AttemptLogs& logs, const Attribution& attribution, Job& job);

}  // namespace culprit
