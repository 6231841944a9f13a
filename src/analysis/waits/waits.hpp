#pragma once

#include <vector>

#include "timeline/alarms.hpp"

namespace culprit {

/// What holds one rank up. Most of a rank's unfinished operations are not stuck, but only queued behind these.
struct RankWaits {
  std::vector<const Operation*> operations;  ///< The oldest first.
  bool in_setup = false;                     ///< It waits for the job or a communicator to form.
  bool running = false;                      ///< It has open operations, which were about to finish.
  bool late = false;                         ///< It came after its peers had waited out their timeout.
  const Operation* late_operation = nullptr;

  bool any() const { return in_setup || !operations.empty(); }
};

std::vector<RankWaits> find_waits(const Job& job, const Alarms& alarms, unsigned threads);

}  // namespace culprit
