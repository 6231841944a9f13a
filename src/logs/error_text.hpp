#pragma once

#include <optional>
#include <string_view>

#include "model/event.hpp"

namespace culprit {

/// The event for an error with this text.
Raised make_raised(std::string_view text, bool fatal);

}  // namespace culprit
