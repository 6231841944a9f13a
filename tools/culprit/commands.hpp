#pragma once

#include <string_view>
#include <vector>

#include "requests.hpp"

namespace culprit::command {

struct Subcommand {
  std::string_view name;
  std::string_view arguments;
  std::string_view gist;  ///< For the list of other commands.
  std::string_view description;
  std::string_view examples;  ///< Each line starts with a newline.
  std::string_view exit_status;
  Request blank;  ///< Its type picks the flags, and what is run.
};

/// The first is the default command.
std::vector<Subcommand> all_commands();

}  // namespace culprit::command
