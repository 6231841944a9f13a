// What the lines of a job say of how it ended, apart from its ranks' own errors.
#pragma once

#include "model/job.hpp"

namespace culprit {

/// Whether some process says that it finished its work.
bool shows_success(const Job& job);

/// The most informative launcher error, unless the job had finished its work or was being torn down.
const Report* find_launcher_error(const Job& job);

/// Whether a rank kept failing to reach the store. Healthy ranks fail to once or twice as the job ends.
bool outlived_its_store(const Job& job);

/// Whether the launcher got SIGHUP.
bool lost_its_terminal(const Job& job);

/// Slurm's message that it ended the job step because a task had failed.
const Report* find_failed_task(const Job& job);

/// The message that the job was stopped from outside. After a task has failed, such a message is only teardown.
const Report* find_cancellation(const Job& job);

}  // namespace culprit
