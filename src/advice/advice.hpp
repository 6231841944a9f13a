#pragma once

#include "action/table.hpp"
#include "advice/leads.hpp"
#include "analysis/analysis.hpp"
#include "rules/common/finding.hpp"

namespace culprit {

/// Completes a diagnosis with its plan and its next steps: what to do about this job, and what to collect if the files
/// could not decide. docs/actions.md lists the common advice that is wrong, and so is never given.
void advise(const Analysis& analysis, const Finding& finding, const std::vector<FoundLead>& leads,
            Diagnosis& diagnosis);

}  // namespace culprit
