#pragma once

#include "assemble/nodes.hpp"

namespace culprit {

/// Marks the ranks whose errors would be in the files that are here. No rule derives this again.
void mark_heard(const AttemptLogs& logs, const NodesInLogs& nodes_in_logs, Job& job);

}  // namespace culprit
