#pragma once

#include "model/job.hpp"

namespace culprit {

/// In a hooked back end the sends and receives of a batch read as finished at once, even while the batch hangs. This
/// opens again each one whose other half the peer's dump shows was never issued.
void reopen_unmatched_transfers(Job& job);

}  // namespace culprit
