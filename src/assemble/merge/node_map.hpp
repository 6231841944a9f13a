#pragma once

#include "assemble/merge/hosts.hpp"

namespace culprit {

/// Finds the scheduler, and the node of each host. A host that may be a pod or a container gets no node unless a map
/// gives one.
void map_nodes(const HostInput& input, const AttemptLogs& logs, Job& job, unsigned threads);

}  // namespace culprit
