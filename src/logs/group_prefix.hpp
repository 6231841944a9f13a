#pragma once

#include <optional>
#include <string_view>

#include "model/facts.hpp"

namespace culprit {

/// The first "[PG ID 1 PG GUID 3(desc) Rank 0]" of a message, in any of its forms down to "[Rank 0]",
/// or torchcomms' "[TC][rank=0][name=tp]".
/// `timestamped` tells PyTorch 2.4, where "[PG 3 Rank 0]" holds the name, from 2.3, where it holds the local id.
std::optional<GroupRef> find_group_prefix(std::string_view body, bool timestamped);

}  // namespace culprit
