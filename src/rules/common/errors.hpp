#pragma once

// What the rules about caught errors share.

#include <string_view>
#include <vector>

#include "rules/common/finding.hpp"

namespace culprit {

/// Whether training went on after the error, which was then handled and is beside the point.
bool was_survived(const Analysis& analysis, const Report& error);

const Report* last_own_error(const std::vector<Report>& reports);
bool precedes_timeouts(const Analysis& analysis, const Report& error);

/// `subject` is who raised it, as in "Before that, it raised ...".
CauseFinding from_error(const Report& error, std::string_view subject);

}  // namespace culprit
