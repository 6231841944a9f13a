#pragma once

#include <optional>

#include "model/job.hpp"

namespace culprit {

/// Work other than training that a line speaks of.
struct LastActivity {
  SideWork work = SideWork::none;
  Source source;
  bool is_labelled = false;  ///< The line is known to be this rank's.
};

/// What the rank was doing, by its last few lines since the last step. Unlabelled lines are used for rank 0, which
/// usually prints them, and when no rank is given.
std::optional<LastActivity> find_last_activity(const Job& job, std::optional<Rank> rank);

}  // namespace culprit
