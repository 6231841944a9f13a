// Where a rank stands on its node and in the job's parallel layout.
#pragma once

#include <optional>

#include "culprit/diagnosis.hpp"
#include "model/job.hpp"

namespace culprit {

/// As a line states it or, where every rank's host is known, by counting.
std::optional<int> find_local_rank(const Job& job, Rank rank);

/// By the descriptions that Megatron, a DeviceMesh or the job gave its groups.
Coordinates find_coordinates(const Job& job, Rank rank);

}  // namespace culprit
