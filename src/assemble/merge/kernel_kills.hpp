#pragma once

#include "model/job.hpp"

namespace culprit {

/// Marks the ranks that the kernel's OOM killer took. A kernel log tells of every process since boot, so it counts only
/// where the job itself lost one to SIGKILL, on that host and at that time.
void record_kernel_kills(Job& job);

}  // namespace culprit
