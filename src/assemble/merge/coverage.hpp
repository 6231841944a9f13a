#pragma once

#include "assemble/merge/nodes.hpp"

namespace culprit {

/// Sets `has_error_log` on the ranks whose errors would appear in the available files. All rules rely on this flag.
void mark_error_logs(const AttemptLogs& logs, const NodesInLogs& nodes_in_logs, Job& job);

}  // namespace culprit
