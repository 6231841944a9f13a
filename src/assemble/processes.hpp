// Ties lines to ranks by the process that they name.
#pragma once

#include <optional>

#include "assemble/attribution.hpp"

namespace culprit {

/// NCCL's lines name a host and pid. The ranks of its largest communicator are global if that has room for every rank
/// that we know of, and gives no two processes the same number. Its size is then returned.
std::optional<int> apply_processes(AttemptLogs& logs);

/// py-spy, Ray and the kernel give a pid and no host. It names a rank if no other rank had it.
void apply_pids(AttemptLogs& logs);

}  // namespace culprit
