#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include "assemble/log_view.hpp"

namespace culprit {

/// The output of one node's workers: a --log-dir folder, or a file and the scheduler's label in it.
using NodeOutput = std::pair<std::string_view, std::optional<int>>;

NodeOutput node_output_of(const LogView& log, const Sighting* sighting);

struct Attribution {
  std::map<NodeOutput, Rank> first_ranks;  ///< The global rank of local rank 0.
  std::optional<int> communicator_world;   ///< The size of an NCCL communicator that spans the job.
  bool ranks_assumed = false;
};

/// Fills in each sighting's rank and each log's owner, from the surest label to the weakest. What stays ambiguous
/// gets no rank.
Attribution attribute_ranks(AttemptLogs& logs);

}  // namespace culprit
