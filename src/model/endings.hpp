// What the lines of a job say of how it ended, apart from its ranks' own errors.
#pragma once

#include "model/job.hpp"

namespace culprit {

/// Whether some process says that it has done its work.
bool shows_success(const Job& job);

/// The most telling error of a launcher's, unless the job had done its work or was being torn down.
const Report* find_launcher_error(const Job& job);

/// Whether a rank went on and on missing the store. Healthy ranks miss it once or twice as the job ends.
bool outlived_its_store(const Job& job);

/// Whether the launcher got SIGHUP.
bool lost_its_terminal(const Job& job);

/// Slurm's word that it ended the step because a task had failed.
const Report* find_failed_task(const Job& job);

/// The word that the job was stopped from outside. After a task has failed, such words are only the teardown.
const Report* find_cancellation(const Job& job);

}  // namespace culprit
