#pragma once

#include "action/table.hpp"
#include "analysis/analysis.hpp"
#include "culprit/diagnosis.hpp"
#include "rules/common/finding.hpp"

namespace culprit {

/// What to do about the cause, beyond the fix of a known error. `has_lead` says that a lead has its own step, which
/// is more exact than any guess from here.
std::vector<std::string> advise_on_cause(const Analysis& analysis, const Finding& finding, const Diagnosis& diagnosis,
                                         FaultSource fault_source, bool has_lead);

/// "If it hangs again, ..." or, for a job that was seen standing still, "While it still hangs, ...".
std::string while_it_hangs(const Analysis& analysis, std::string_view what_to_do);

}  // namespace culprit
