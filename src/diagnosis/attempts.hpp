#pragma once

#include <optional>
#include <vector>

#include "culprit/diagnosis.hpp"
#include "model/job.hpp"

namespace culprit {

/// The diagnosis of the last attempt that got past start-up and failed. Later ones that die in start-up are its
/// after-effects. `attempts` must not be empty. Throws InputError if there is no attempt `wanted`.
Diagnosis diagnose_attempts(const std::vector<Job>& attempts, std::optional<int> wanted = std::nullopt,
                            unsigned threads = 1);

}  // namespace culprit
