#pragma once

#include <string_view>

#include "culprit/diagnosis.hpp"

namespace culprit {

/// The attempts and the scheduler of a JSON report, from this release or any earlier one. Throws InputError.
Diagnosis read_saved_report(std::string_view text);

}  // namespace culprit
