// What would have decided a job that these files do not.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/analysis.hpp"
#include "culprit/diagnosis.hpp"

namespace culprit {

/// The few settings for the next run.
std::optional<std::string> advise_on_settings(const Analysis& analysis, const Diagnosis& diagnosis);

/// The files of this run that are missing. With `has_steps`, only those that are sure to be.
std::vector<std::string> advise_on_collecting(const Analysis& analysis, const Diagnosis& diagnosis, bool has_steps);

}  // namespace culprit
