#pragma once

#include <vector>

#include "assemble/merge/logged_work.hpp"

namespace culprit {

/// Drops, and lists as skipped, each dump that does not show the same failure as its rank's log.
void drop_dumps_that_logs_contradict(const std::vector<std::vector<LoggedWork>>& logged, Job& job);

}  // namespace culprit
