#pragma once

#include <optional>
#include <vector>

#include "model/job.hpp"

namespace culprit {

struct DatedLine {
  std::size_t index = 0;  ///< Among the sources.
  std::optional<LogTime> time;
  bool is_inferred = false;
};

/// The sources in the order of time. One with no time takes that of the next dated line in its file or, at the file's
/// end, of the last. Those that still have none come last.
std::vector<DatedLine> in_order_of_time(const std::vector<const Source*>& sources);

}  // namespace culprit
