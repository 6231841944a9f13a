#pragma once

#include <optional>
#include <vector>

#include "analysis/analysis.hpp"
#include "culprit/diagnosis.hpp"

namespace culprit {

/// How the failure came to light.
struct Notice {
  const Report* first_alarm = nullptr;
  const Source* source = nullptr;  ///< That alarm's line; for a crash, the culprit's.
  std::optional<Duration> waited;  ///< Before a timeout, or before a hang was ended.
};

Notice find_notice(const Analysis& analysis, Failure failure, const std::vector<Rank>& culprits);

/// In UTC.
std::optional<LogTime> oldest_wait_in_dumps(const Analysis& analysis);

/// Fills in everything but the idle time, which add_cost() sets.
Timeline find_timeline(const Analysis& analysis, Failure failure, const std::vector<Rank>& culprits);

}  // namespace culprit
