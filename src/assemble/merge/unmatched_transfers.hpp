#pragma once

#include "model/job.hpp"

namespace culprit {

/// In a backend that records through a hook, the sends and receives of a batch look finished at once, even while it
/// hangs. This marks each as unfinished if the peer's dump shows that the matching half was never issued.
void reopen_unmatched_transfers(Job& job);

}  // namespace culprit
