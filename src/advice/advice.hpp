#pragma once

#include "action/table.hpp"
#include "analysis/analysis.hpp"

namespace culprit {

/// Gives a diagnosis that is otherwise whole its plan and its next steps: what to do about this job, and what to
/// collect if the files could not decide. docs/actions.md lists the common advice that is wrong, and so is never given.
void advise(const Analysis& analysis, const Situation& situation, Diagnosis& diagnosis);

}  // namespace culprit
