#pragma once

#include <string>
#include <vector>

#include "live/run/supervised_job.hpp"

namespace culprit {

/// Runs culprit-node, whose text is built in. It saves the kernel log, the state of the GPUs and the network, and the
/// dumps that the user sent elsewhere, under hosts/ in this node's folder. Returns a line for each that it could not.
std::vector<std::string> save_host_state(const SupervisedJob& job);

}  // namespace culprit
