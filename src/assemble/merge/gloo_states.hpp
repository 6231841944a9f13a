#pragma once

#include "model/job.hpp"

namespace culprit {

/// Gloo retires an entry whether it finished or failed, and some recorders retire it when it is issued. So the states
/// come from comparing the members. The first collective that a member never issued, issued differently, or issued a
/// whole timeout late did not finish, and nor did any after it.
void settle_gloo_states(Job& job);

}  // namespace culprit
