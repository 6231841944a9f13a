// Advice on what to collect when these files are not enough for a verdict.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/analysis.hpp"
#include "culprit/diagnosis.hpp"

namespace culprit {

/// The few settings for the next run.
std::optional<std::string> advise_on_settings(const Analysis& analysis, const Diagnosis& diagnosis);

/// Asks for this run's missing files. If there are other steps (`has_steps`), only for those that are surely missing.
std::vector<std::string> advise_on_collecting(const Analysis& analysis, const Diagnosis& diagnosis, bool has_steps);

}  // namespace culprit
