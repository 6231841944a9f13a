#pragma once

#include <chrono>

#include "live/run/relay.hpp"
#include "live/run/supervised_job.hpp"

namespace culprit {

/// Takes a snapshot of a job that has printed nothing for so long, and prints the verdict. Returns whether the job
/// still moves; `known_busy` keeps that from being said again.
bool explain_silence(const SupervisedJob& job, const OutputState& output, std::chrono::milliseconds silence,
                     bool known_busy);

}  // namespace culprit
