#pragma once

#include "requests.hpp"

namespace culprit::command {

/// Runs the job, and ends as it did: this returns its exit code, or dies of its signal. Throws InputError for wrong
/// usage, before the job starts.
int supervise(const SuperviseRequest& request);

}  // namespace culprit::command
