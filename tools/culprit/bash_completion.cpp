#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "culprit/explain.hpp"
#include "manual.hpp"

namespace culprit::command {
namespace {

// Where nothing is offered and -o default is left on, readline offers file names, and quotes them itself.
constexpr std::string_view script = R"script(# shellcheck shell=bash
# Bash completion for culprit, as `culprit --bash-completion` prints it.
_culprit() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} flag=${{COMP_WORDS[COMP_CWORD - 1]}} command={first} choices='' files=yes
  COMPREPLY=()
  # Bash splits --flag=value into three words.
  if [[ $word == = ]]; then
    word=''
  elif [[ $flag == = && $COMP_CWORD -gt 2 ]]; then
    flag=${{COMP_WORDS[COMP_CWORD - 2]}}
  fi
  if [[ $COMP_CWORD -gt 1 && " {names} " == *" ${{COMP_WORDS[1]}} "* ]]; then
    command=${{COMP_WORDS[1]}}
  fi
  case "$command $flag" in
{values}    *)
      if [[ $word == -* ]]; then
        files=no
        case $command in
{flags}        esac
      elif [[ $COMP_CWORD -eq 1 ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -f -- "$word")
        choices='{names}'
      elif [[ $command == explain ]]; then
        files=no
        [[ $COMP_CWORD -gt 2 ]] || choices='{explained}'
      elif [[ " {without_files} " == *" $command "* ]]; then
        files=no
      fi
      ;;
  esac
  mapfile -t -O "${{#COMPREPLY[@]}}" COMPREPLY < <(compgen -W "$choices" -- "$word")
  [[ $files == yes ]] || compopt +o default 2>/dev/null
  return 0
}}
complete -o default -F _culprit culprit
)script";

/// A line of the `case` for what may follow the flag.
std::string complete_value(std::string_view command, const Flag& flag) {
  std::vector<std::string> labels;
  labels.reserve(flag.names.size());
  for (const std::string& name : flag.names) {
    labels.push_back(fmt::format("'{} {}'", command, name));
  }
  std::string choices = flag.value.find('|') != std::string::npos ? flag.value : "";
  std::ranges::replace(choices, '|', ' ');
  const bool is_path = flag.value == "FILE" || flag.value == "PREFIX";
  return fmt::format("    {}) files={} choices='{}' ;;\n", fmt::join(labels, " | "), is_path ? "yes" : "no", choices);
}

}  // namespace

std::string make_bash_completion(const std::vector<CommandManual>& commands) {
  std::vector<std::string_view> names;
  std::vector<std::string_view> without_files;
  std::string values;
  std::string flags;
  for (const auto& [command, own_flags] : commands) {
    names.push_back(command.name);
    if (command.arguments.empty()) {
      without_files.push_back(command.name);
    }
    std::vector<std::string> long_names;
    for (const Flag& flag : own_flags) {
      std::ranges::copy_if(flag.names, std::back_inserter(long_names),
                           [](const std::string& name) { return name.starts_with("--"); });
      values += flag.names.empty() || flag.value.empty() ? "" : complete_value(command.name, flag);
    }
    flags += fmt::format("          {}) choices='{}' ;;\n", command.name, fmt::join(long_names, " "));
  }
  const auto words = [](const std::vector<std::string_view>& list) { return fmt::format("{}", fmt::join(list, " ")); };
  return fmt::format(script, fmt::arg("first", names.front()), fmt::arg("names", words(names)),
                     fmt::arg("values", values), fmt::arg("flags", flags),
                     fmt::arg("explained", words(explained_words())), fmt::arg("without_files", words(without_files)));
}

}  // namespace culprit::command
