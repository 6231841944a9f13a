// Where no timer fired: was the job stuck, or only caught in the middle of a step?
#pragma once

#include <optional>
#include <vector>

#include "analysis/waits/laggards.hpp"

namespace culprit {

struct Motion {
  bool moving = false;              ///< The job went on after its dumps, or between them.
  std::optional<Duration> silence;  ///< From the last step line to the cancellation, if far longer than a step.
  const Report* last_progress = nullptr;
  bool seen_standing = false;  ///< Dumps were taken twice, and no rank had finished anything in between.
};

Motion find_motion(const Job& job, const std::vector<Laggard>& laggards);

}  // namespace culprit
