// The lines and dump entries that prove a finding.
#pragma once

#include <optional>
#include <vector>

#include "analysis/analysis.hpp"

namespace culprit {

/// The log line that tells of the operation, or else its entry in the dump.
std::optional<Source> cite_operation(const Job& job, const Member& member);

/// The entry in the dump, or else the log line.
std::optional<Source> cite_entry(const Job& job, const Member& member);

/// Where some rank waited, if any did.
std::optional<Source> cite_first_stall(const Analysis& analysis);

/// The last state that a rank's own dump and log show.
std::vector<Source> cite_last_state(const Job& job, Rank rank);

void add_evidence(std::vector<Source>& evidence, std::optional<Source> source);

}  // namespace culprit
