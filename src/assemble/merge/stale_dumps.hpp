#pragma once

#include <vector>

#include "assemble/merge/logged_work.hpp"

namespace culprit {

/// Takes off their ranks, and lists as skipped, the dumps that do not show the failure that the rank's own log does.
void drop_dumps_that_logs_contradict(const std::vector<std::vector<LoggedWork>>& logged, Job& job);

}  // namespace culprit
