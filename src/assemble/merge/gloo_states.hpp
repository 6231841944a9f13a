#pragma once

#include "model/job.hpp"

namespace culprit {

/// Gloo retires an entry whether it finished or failed, and some recorders retire it as it is issued. So the states
/// come from comparing the members: nothing
/// finished from the first collective on that one of them never issued, issued differently, or issued a timeout late.
void settle_gloo_states(Job& job);

}  // namespace culprit
