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
  std::set<int> settings;          ///< Sizes that bare settings give, which count once a launcher shows as many ranks.
  bool stated = false;             ///< Else `size` is only one more than the highest rank seen.
};

/// Ranks that lie outside a stated world, or past the limit, are taken off their lines.
World find_world(AttemptLogs& logs, const std::vector<DumpFile>& dumps, const Attribution& attribution,
                 const Options& options);

}  // namespace culprit
