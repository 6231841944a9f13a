#pragma once

#include <vector>

#include "culprit/diagnosis.hpp"
#include "report/page.hpp"

namespace culprit {

/// The stall-depth table with its heading. Ranks in the same state share a row, and the culprits come first.
std::vector<TableRow> folded_rank_table(const Diagnosis& diagnosis);

/// A row for each rank and group.
std::vector<TableRow> full_rank_table(const Diagnosis& diagnosis);

}  // namespace culprit
