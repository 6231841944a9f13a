#pragma once

#include <optional>
#include <string_view>

#include "model/event.hpp"

namespace culprit {

/// What an error's text says of its cause. Nothing where it only follows from another process's failure.
std::optional<Cause> cause_of_error(std::string_view text);

/// The event for an error with this text.
Raised make_raised(std::string_view text, bool fatal);

}  // namespace culprit
