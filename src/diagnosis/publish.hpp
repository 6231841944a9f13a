// Converts the model's ranks and sources to the types of the public Diagnosis.
#pragma once

#include <string>
#include <vector>

#include "model/job.hpp"
#include "rules/common/finding.hpp"

namespace culprit {

Party to_party(const Job& job, Rank rank);
Party to_party(const Job& job, const std::string& host);
std::vector<Party> to_parties(const Job& job, const std::vector<Rank>& ranks);

/// Masks secrets in the diagnosis's sentences, which may quote a log.
void mask_secrets_in(Diagnosis& diagnosis);

/// Each source once, with its secrets masked.
std::vector<Evidence> to_evidence(const Job& job, const std::vector<Source>& sources);

std::vector<HostEvent> describe_host_events(const Analysis& analysis, const Finding& finding);

}  // namespace culprit
