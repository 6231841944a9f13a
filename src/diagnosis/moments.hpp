#pragma once

#include <vector>

#include "culprit/diagnosis.hpp"
#include "model/job.hpp"

namespace culprit {

/// The lines that matter, from ranks, launchers and hosts, in time order. Similar lines are merged into the first. With
/// `only`, lists just the lines of that rank and its host.
std::vector<Moment> list_moments(const Job& job, const Diagnosis& diagnosis, std::optional<Rank> only = std::nullopt);

}  // namespace culprit
