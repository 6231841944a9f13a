#pragma once

#include <string>

#include "analysis/analysis.hpp"
#include "rules/common/finding.hpp"

namespace culprit {

/// "failure=watchdog_timeout cause=host_stall operation=all_reduce site=train.py:sync_gradients". It never holds a
/// rank, host, time, path or line number, which differ from one run of the same fault to the next.
std::string make_fingerprint(const Analysis& analysis, const Finding& finding, const Diagnosis& diagnosis);

}  // namespace culprit
