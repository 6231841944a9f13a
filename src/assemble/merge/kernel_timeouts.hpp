#pragma once

#include "model/job.hpp"

namespace culprit {

/// A GPU kernel that gives up waiting for a peer prints that and traps, and its process then raises a CUDA error. This
/// reclassifies both as waits, on every rank but the one that was waited for.
void settle_kernel_timeouts(Job& job);

}  // namespace culprit
