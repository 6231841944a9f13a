// The wording that the reports for a person share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "culprit/diagnosis.hpp"
#include "report/page.hpp"

namespace culprit {

/// "drain gpu-node-02, and restart".
std::string describe_plan(const Plan& plan);

/// "local rank 1, tensor-parallel rank 1, data-parallel rank 2"; empty where none is known.
std::string describe_position(std::optional<int> local_rank, const Coordinates& coordinates);

/// Pairs such as "cause" and its meaning, the failure first.
std::vector<TableRow> describe_verdict(const Diagnosis& diagnosis);

std::vector<TableRow> table_of_waits(const std::vector<WaitLink>& waits, std::size_t most);

/// Empty where there are no calls.
std::vector<TableRow> table_of_calls(const std::vector<CallVariant>& calls);

std::string_view heading_of_leads(const Diagnosis& diagnosis);

bool is_straggler(const Diagnosis& diagnosis, int rank);
std::string describe_straggler(const Straggler& straggler);

/// "Read 2 logs and 8 of 8 dumps."
std::string describe_coverage(const Diagnosis& diagnosis);

/// "node1.log:24".
std::string describe_place(const Evidence& evidence);

}  // namespace culprit
