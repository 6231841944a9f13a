#pragma once

#include "live/run/supervised_job.hpp"

namespace culprit {

/// Saves the node's state and prints the verdict. `status` is the command's, as waitpid gives it. `save_error` is the
/// errno of a log that is not whole, or 0.
void explain_failure(const SupervisedJob& job, int status, int save_error);

}  // namespace culprit
