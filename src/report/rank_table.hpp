#pragma once

#include <vector>

#include "culprit/diagnosis.hpp"
#include "report/page.hpp"

namespace culprit {

/// The stall-depth table with its heading. Ranks in the same state share a row, and the culprits come first.
std::vector<TableRow> folded_rank_table(const Diagnosis& diagnosis);

/// A row for each rank and group.
std::vector<TableRow> full_rank_table(const Diagnosis& diagnosis);

/// Whether any rank has counters. Without them, a table of the ranks would hold only dashes.
bool has_counters(const Diagnosis& diagnosis);

/// Shown instead of the table if there are no counters: "2: failed by itself; 0-1,3: stopped with the job".
std::string describe_fates(const Diagnosis& diagnosis);

/// "waiting in all_reduce #7, train.py:88 train_step".
std::string describe_state(const RankStatus& status);

/// One rank's counters.
std::vector<TableRow> table_of_groups(const RankStatus& status);

}  // namespace culprit
