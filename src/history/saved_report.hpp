#pragma once

#include <chrono>
#include <map>
#include <string>
#include <string_view>

#include "culprit/diagnosis.hpp"

namespace culprit {

/// Reads the attempts and the scheduler from a JSON report of this or any earlier release. `nodes` supplies the node of
/// each host that has none, and `written` the year of each time that has none. Throws InputError.
Diagnosis read_saved_report(std::string_view text, const std::map<std::string, std::string>& nodes,
                            std::chrono::sys_seconds written = {});

}  // namespace culprit
