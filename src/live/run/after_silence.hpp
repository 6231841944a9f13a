#pragma once

#include <chrono>

#include "live/run/relay.hpp"
#include "live/run/supervised_job.hpp"

namespace culprit {

/// Takes a snapshot of a job that has printed nothing for `silence`, and prints the verdict. Returns whether the job is
/// still making progress; `known_busy` stops that from being printed again.
bool explain_silence(const SupervisedJob& job, const OutputState& output, std::chrono::milliseconds silence,
                     bool known_busy);

}  // namespace culprit
