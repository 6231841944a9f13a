#pragma once

#include <optional>
#include <vector>

#include "assemble/attribution.hpp"
#include "assemble/dump_files.hpp"

namespace culprit {

struct World {
  int size = 0;
  bool stated = false;  ///< Else `size` is only one more than the highest rank seen.
};

/// Ranks that lie outside a stated world are taken off their sightings.
World find_world(AttemptLogs& logs, const std::vector<DumpFile>& dumps, const Attribution& attribution);

}  // namespace culprit
