#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <tuple>

#include "model/attributed_log.hpp"

namespace culprit {

/// The output of one node's workers: a --log-dir folder, or a file and the scheduler's or wrapper's label in it.
using NodeOutput = std::tuple<std::string_view, std::optional<int>, std::string_view>;

NodeOutput node_output_of(const AttributedLog& log, const AttributedLine* line);

/// How large the job is said to be, whatever part of it is in these files.
struct LeastSize {
  int ranks = 0;
  int nodes = 0;
};

struct Attribution {
  std::map<NodeOutput, Rank> first_ranks;  ///< The global rank of local rank 0.
  std::optional<int> communicator_world;   ///< The size of an NCCL communicator that spans the job.
  bool ranks_assumed = false;
  bool tasks_are_ranks = false;       ///< Of srun or mpirun.
  std::optional<int> ranks_per_node;  ///< As the user gave it.
  LeastSize least_size;
  std::optional<NodeOutput> assumed_node;  ///< The node whose position is only a guess: the first one free.
};

/// Fills in each line's rank and each log's owner, using the most reliable labels first. Ambiguous lines get no rank.
Attribution attribute_ranks(AttemptLogs& logs, std::optional<int> ranks_per_node, unsigned threads);

}  // namespace culprit
