#pragma once

#include "requests.hpp"

namespace culprit::command {

/// Does what was asked. Whatever goes wrong becomes one message on standard error.
ExitStatus run_request(const Request& request);

}  // namespace culprit::command
