// Decides which rank wrote each dump, and which dumps belong to this run at all.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "culprit/analyze.hpp"
#include "model/attributed_log.hpp"
#include "model/job.hpp"

namespace culprit {

struct DumpFile {
  FileId file = 0;
  std::string_view name;
  Rank rank = 0;
  Dump* dump = nullptr;
  std::string_view given_host;
};

std::optional<int> stated_world_size(const Dump& dump);
Rank highest_rank_in(const DumpFile& file);

/// The limit that the options set, within what a Rank can hold.
int world_size_limit(const Options& options);
std::string past_world_limit(int limit);

/// Returns at most one dump per rank, sorted by rank. Dumps with an impossible rank, second copies, and dumps far older
/// than the rest go to `skipped`: a rank that fails to dump leaves the previous run's file in place.
std::vector<DumpFile> select_dumps(std::vector<FileFacts>& files, const std::vector<AttemptLogs>& attempts,
                                   const Options& options, std::vector<Skipped>& skipped);

}  // namespace culprit
