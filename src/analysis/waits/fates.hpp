#pragma once

#include <vector>

#include "analysis/waits/own_failures.hpp"
#include "analysis/waits/waits.hpp"

namespace culprit {

/// What each rank was doing when the job ended.
std::vector<Fate> find_fates(const Job& job, const Alarms& alarms, const std::vector<OwnFailure>& own_failures,
                             const std::vector<RankWaits>& waits, unsigned threads);

}  // namespace culprit
