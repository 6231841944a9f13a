#pragma once

#include <algorithm>

#include "culprit/diagnosis.hpp"

namespace culprit {

/// The first damaged file of a job that shows no failure. A failure comes at the end of a file, which is the part that
/// a damaged one lacks.
inline const Skipped* damage_that_may_hide_failure(const Diagnosis& diagnosis) {
  const auto damaged = std::ranges::find_if(diagnosis.skipped, &Skipped::damaged);
  return diagnosis.failure == Failure::none && damaged != diagnosis.skipped.end() ? &*damaged : nullptr;
}

}  // namespace culprit
