#pragma once

#include "model/job.hpp"

namespace culprit {

/// Marks the ranks that the kernel's OOM killer killed. A kernel log covers every process since boot, so a kill counts
/// only if the job itself lost a process to SIGKILL, on that host and at that time.
void record_kernel_kills(Job& job);

}  // namespace culprit
