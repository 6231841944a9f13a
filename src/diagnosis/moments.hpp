#pragma once

#include <vector>

#include "culprit/diagnosis.hpp"
#include "model/job.hpp"

namespace culprit {

/// The lines that matter, of ranks, launchers and hosts, in the order of time. Like lines are folded into the first.
/// With `only`, those of that rank and its host.
std::vector<Moment> list_moments(const Job& job, const Diagnosis& diagnosis, std::optional<Rank> only = std::nullopt);

}  // namespace culprit
