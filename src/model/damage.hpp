#pragma once

#include <algorithm>

#include "culprit/diagnosis.hpp"

namespace culprit {

/// The first damaged file, if the job shows no failure. A failure is logged at the end of a file, which is the part
/// that a damaged file lacks.
inline const Skipped* damage_that_may_hide_failure(const Diagnosis& diagnosis) {
  const auto damaged = std::ranges::find_if(diagnosis.skipped, &Skipped::damaged);
  return diagnosis.failure == Failure::none && damaged != diagnosis.skipped.end() ? &*damaged : nullptr;
}

}  // namespace culprit
