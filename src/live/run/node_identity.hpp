#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "culprit/live.hpp"

namespace culprit {

/// Where this `culprit run` stands in its job, as the scheduler and the launcher say.
struct NodeIdentity {
  std::string host;
  std::string node;       ///< The scheduler's name for the host, fit to name a file.
  std::string name;       ///< The node's name, plus the task's number if a node has several.
  std::string job;        ///< The scheduler's id, fit to name a file; empty if there is none.
  std::string launch;     ///< The same for all that Slurm started together, and new for a restart; empty without Slurm.
  std::size_t parts = 1;  ///< How many copies of the command make up the job.
};

NodeIdentity identify_node(const Environment& environment, const std::vector<std::string>& command);

}  // namespace culprit
