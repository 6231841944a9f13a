#pragma once

#include <vector>

#include "model/attributed_log.hpp"

namespace culprit {

/// Moves to `skipped` the logs that another run left in the same folder.
void drop_other_runs(AttemptLogs& logs, std::vector<Skipped>& skipped);

/// Removes the files that lie among a job's logs but are not the output of any process, such as settings and notes.
void drop_unrelated_files(AttemptLogs& logs, const std::vector<FileFacts>& files, std::vector<Skipped>& skipped);

}  // namespace culprit
