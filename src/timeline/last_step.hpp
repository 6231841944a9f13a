#pragma once

#include "model/job.hpp"

namespace culprit {

/// A log with no steps of its own cannot show which of its remarks came after the job's last step. Their dates decide;
/// one with no date may be odd, but is not taken for what a rank did last.
void place_remarks(Job& job);

}  // namespace culprit
