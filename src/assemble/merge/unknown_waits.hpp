#pragma once

#include "model/job.hpp"

namespace culprit {

/// If a rank's error means that it gave up waiting, but is not in the catalog, adds the timeout or transport error that
/// a known backend would have logged. If the other ranks show that it was no wait, it becomes the rank's own error.
void settle_unknown_waits(Job& job);

}  // namespace culprit
