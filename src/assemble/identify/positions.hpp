#pragma once

#include "model/attributed_log.hpp"

namespace culprit {

/// torchcomms and DeepEP print with no label, and give only the rank within their group. That is taken for the global
/// one where the group holds more than half of the job, and so must be all of it.
void apply_group_positions(AttemptLogs& logs, int least_ranks, unsigned threads);

}  // namespace culprit
