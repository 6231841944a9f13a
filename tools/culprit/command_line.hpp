#pragma once

#include <optional>

#include "requests.hpp"

namespace culprit::command {

/// Nothing once wrong usage has been reported on standard error.
std::optional<Request> parse_command_line(int argc, const char* const* argv);

}  // namespace culprit::command
