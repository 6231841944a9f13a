#pragma once

#include "model/job.hpp"

namespace culprit {

/// Decides by time whether a remark follows the job's last step, if its own log has no steps. A remark with no time may
/// still be odd, but is not taken for what a rank did last.
void place_remarks(Job& job);

}  // namespace culprit
