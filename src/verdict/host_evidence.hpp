#pragma once

#include <vector>

#include "rules/finding.hpp"

namespace culprit {

/// Adds what the hosts' files say of the culprit, which may change the cause; and, as leads, what they say of others.
void add_host_evidence(const Analysis& analysis, Failure failure, Finding& finding);

/// Whether a sign that convicts nobody is still worth a look.
bool is_lead(const HostSign& sign);

std::vector<HostEvent> describe_host_events(const Analysis& analysis, const Finding& finding);

}  // namespace culprit
