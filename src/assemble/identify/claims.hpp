#pragma once

#include "model/attributed_log.hpp"

namespace culprit {

/// Decides which of the application's own numbers may be ranks. A label such as "[rank 3]" may. A number in its prose
/// may only in company: ranks come as 0, 1, 2, and the rank of a matrix comes alone.
void weigh_claims(AttemptLogs& logs);

/// The size of the job, where a process states it along with its own rank, or a known framework does.
std::optional<int> stated_size(const AttributedLine& line);

}  // namespace culprit
