#pragma once

#include "model/job.hpp"

namespace culprit {

/// Gives a rank whose error is a wait, in words that the catalog lacks, the timeout or the transport error that a known
/// backend would have logged. Where the error's company shows that it was no wait, it becomes the rank's own.
void settle_unknown_waits(Job& job);

}  // namespace culprit
