// The man page and the completion script, made from the definitions that the parser uses.
#pragma once

#include <string>
#include <vector>

#include "commands.hpp"

namespace culprit::command {

struct Flag {
  std::vector<std::string> names;  ///< With their dashes; none for an argument that is only positional.
  std::string positional;          ///< Its name, where it can be given without a flag.
  std::string value;               ///< "FILE", "N" or "text|json"; empty for a switch.
  std::string help;
};

struct CommandManual {
  Subcommand command;
  std::vector<Flag> flags;
};

std::string make_man_page(const std::vector<CommandManual>& commands);
std::string make_bash_completion(const std::vector<CommandManual>& commands);

}  // namespace culprit::command
