#pragma once

#include <optional>
#include <set>
#include <vector>

#include "assemble/identify/attribution.hpp"
#include "assemble/select/dump_files.hpp"
#include "culprit/analyze.hpp"

namespace culprit {

struct World {
  int size = 0;
  std::vector<FileId> past_limit;  ///< Files that name ranks beyond the limit.
  std::set<int> settings;          ///< Sizes from bare settings, trusted once a launcher shows as many ranks.
  bool stated = false;             ///< Else `size` is only one more than the highest rank seen.
};

/// Finds the world size. Lines whose rank lies outside a stated world size, or past the limit, lose that rank.
World find_world(AttemptLogs& logs, const std::vector<DumpFile>& dumps, const Attribution& attribution,
                 const Options& options);

}  // namespace culprit
