// Cuts what was read down to one incident.
#pragma once

#include <vector>

#include "culprit/analyze.hpp"
#include "model/facts.hpp"

namespace culprit {

/// Keeps what lies in the period. A line without a time goes with the line before it.
void select_period(std::vector<FileFacts>& files, const Period& period);

/// Keeps the lines of one scheduler job. Throws InputError where the logs state several and `job` picks none of them.
void select_job(std::vector<FileFacts>& files, const std::optional<std::string>& job);

}  // namespace culprit
