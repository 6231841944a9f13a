#pragma once

#include "assemble/merge/nodes.hpp"

namespace culprit {

/// Marks the ranks whose errors would be in the files that are here. No rule derives this again.
void mark_error_logs(const AttemptLogs& logs, const NodesInLogs& nodes_in_logs, Job& job);

}  // namespace culprit
