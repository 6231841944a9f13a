#pragma once

#include <chrono>
#include <map>
#include <string>
#include <string_view>

#include "culprit/diagnosis.hpp"

namespace culprit {

/// The attempts and the scheduler of a JSON report, from this release or any earlier one. `nodes` gives
/// one to each host that has none, and `written` gives the year to times that have none. Throws InputError.
Diagnosis read_saved_report(std::string_view text, const std::map<std::string, std::string>& nodes,
                            std::chrono::sys_seconds written = {});

}  // namespace culprit
