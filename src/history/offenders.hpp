#pragma once

#include <vector>

#include "culprit/history.hpp"

namespace culprit {

/// The distinct nodes of an incident's culprits.
std::vector<std::string> blamed_nodes(const Attempt& attempt);

/// Every node that was blamed twice or more, the least likely by chance first. docs/history.md gives the sum.
std::vector<Offender> weigh_nodes(const std::vector<Incident>& incidents);

}  // namespace culprit
