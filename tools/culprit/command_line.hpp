#pragma once

#include <optional>

#include "requests.hpp"

namespace culprit::command {

/// On wrong usage, prints the error on standard error and returns nothing.
std::optional<Request> parse_command_line(int argc, const char* const* argv);

}  // namespace culprit::command
