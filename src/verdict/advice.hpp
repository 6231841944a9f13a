#pragma once

#include <string>
#include <vector>

#include "analysis/analysis.hpp"

namespace culprit {

/// What to do about this job, and what to collect if the files could not decide. Call with the rest of the diagnosis
/// filled in. docs/verdict.md lists the common advice that is wrong, and so is never given.
std::vector<std::string> advise(const Analysis& analysis, const Diagnosis& diagnosis);

}  // namespace culprit
