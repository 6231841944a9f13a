#pragma once

#include <optional>
#include <vector>

#include "model/job.hpp"
#include "timeline/alarms.hpp"

namespace culprit {

/// A process raised or died, and nothing that went wrong before explains it.
struct OwnFailure {
  std::optional<Rank> rank;
  Cause cause = Cause::unknown;
  const Report* error = nullptr;
  const Exit* exit = nullptr;
  const Report* notice = nullptr;  ///< A launcher's report on a process of unknown rank.
  bool certain = true;             ///< False if a victim could end the same way, and no known line says which this was.
};

/// Order comes from cause and effect, not from clocks: a launcher stops its whole node at the first death, so any
/// timeout on that node came before it.
std::vector<OwnFailure> find_own_failures(const Job& job, const Alarms& alarms);

}  // namespace culprit
