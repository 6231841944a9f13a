// Ties lines to ranks by the process that they name.
#pragma once

#include <optional>

#include "assemble/identify/attribution.hpp"

namespace culprit {

/// NCCL's lines name a host and pid. The ranks of its largest communicator are global if it is large enough for every
/// known rank, and gives no two processes the same rank. In that case, returns its size.
std::optional<int> apply_processes(AttemptLogs& logs);

/// py-spy and Ray give a pid but no host. The pid identifies a rank if no other rank had it.
void apply_pids(AttemptLogs& logs, unsigned threads);

/// Gives each rank its pid and its GPU, where its lines agree on them.
void record_processes(const AttemptLogs& logs, Job& job, unsigned threads);

}  // namespace culprit
