#pragma once

#include <vector>

#include "assemble/merge/launchers.hpp"

namespace culprit {

/// Which ranks each node's file covers, by the file's index among the logs.
using NodesInLogs = std::vector<std::vector<NodeId>>;

/// Divides the ranks into nodes, with their hosts and their workers' exits. If no file states the world size, a
/// launcher can reveal ranks that logged nothing, and the job grows to hold them.
NodesInLogs build_nodes(const AttemptLogs& logs, const Attribution& attribution, Job& job, unsigned threads);

}  // namespace culprit
