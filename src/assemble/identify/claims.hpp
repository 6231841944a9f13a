#pragma once

#include "model/attributed_log.hpp"

namespace culprit {

/// Decides which numbers printed by the application may be ranks. A label such as "[rank 3]" may be one. A number in
/// free text needs neighbours: ranks appear as 0, 1, 2, while the rank of a matrix appears alone.
void weigh_claims(AttemptLogs& logs, unsigned threads);

/// The size of the job, where a process states it along with its own rank, or a known framework does.
std::optional<int> stated_size(const AttributedLine& line);

}  // namespace culprit
