#pragma once

#include <vector>

#include "culprit/diagnosis.hpp"
#include "report/page.hpp"

namespace culprit {

/// The slowest first: by rank or, in a large job, by host. Empty unless several ranks log their steps; after a failure,
/// also unless one of them stands out.
std::vector<TableRow> table_of_step_times(const Diagnosis& diagnosis, std::size_t most_rows);

}  // namespace culprit
