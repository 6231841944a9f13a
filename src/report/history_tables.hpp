// The sentences and tables that a history's text and its page share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "culprit/history.hpp"
#include "report/page.hpp"

namespace culprit {

/// "12.5", "1,280", or "-" for no figure.
std::string gpu_hours(std::optional<std::int64_t> gpu_seconds);

/// What the incidents cost, what is not known of that, and how often they came.
std::vector<std::string> describe_cost(const History& history);

/// Each has a heading row and up to `most` more, and then a row that says how many are left out.
std::vector<TableRow> table_of_causes(const CostSummary& cost, std::size_t most);
std::vector<TableRow> table_of_fingerprints(const CostSummary& cost, std::size_t most);
std::vector<TableRow> table_of_nodes(const History& history, std::size_t most);

/// "rank 5 on gpu-node-02".
std::string describe_culprits(const Attempt& attempt);

/// "Read 212 jobs."
std::string describe_reading(const History& history);

}  // namespace culprit
