// Tells the names of real machines from those of pods and containers, which cannot be drained.
#pragma once

#include <string_view>

namespace culprit {

/// Whether a scheduler would take this for exactly one machine. Slurm reads "ALL", "a,b" and "n[1-9]" as many.
bool is_plain_host_name(std::string_view name);

/// Whether Docker, Kubernetes or a training operator is likely to have made this name. It errs towards yes.
bool looks_like_container(std::string_view name);

}  // namespace culprit
