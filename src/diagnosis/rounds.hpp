#pragma once

#include <vector>

#include "culprit/entries.hpp"
#include "model/job.hpp"

namespace culprit {

/// Lines up the last collectives across each group's members. The culprits of `diagnosis` are marked odd, and their
/// groups come first. Throws InputError for a group or a rank that the job lacks.
std::vector<Round> line_up_rounds(const Job& job, const Diagnosis& diagnosis, const EntriesQuery& query,
                                  std::size_t most_groups);

}  // namespace culprit
