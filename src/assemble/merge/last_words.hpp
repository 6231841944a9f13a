#pragma once

#include "model/attributed_log.hpp"

namespace culprit {

/// Gives each rank the last few lines that its application wrote, where they lie in this attempt.
void record_last_words(const AttemptLogs& logs, Job& job);

}  // namespace culprit
