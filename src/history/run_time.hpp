#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "culprit/diagnosis.hpp"

namespace culprit {

/// Converts one of a report's `times`. `log_zone` is the UTC offset of a time that states no zone.
std::optional<std::chrono::sys_seconds> to_utc(const std::optional<std::string>& time, std::chrono::minutes log_zone);

/// When the run failed, or else when it ended.
std::optional<std::chrono::sys_seconds> time_of(const Attempt& attempt, std::chrono::minutes log_zone);

}  // namespace culprit
