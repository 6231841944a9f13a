#include "command_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <string>

#include "commands.hpp"
#include "flags.hpp"
#include "manual.hpp"

namespace culprit::command {
namespace {

std::vector<CommandManual> describe_commands();

/// CLI11 takes a word such as "[1,2]" for a list, and splits it. A job must get its arguments as they were typed.
std::vector<std::string> command_as_typed(const std::vector<std::string>& arguments, const std::string& program) {
  bool is_flags_value = false;
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    if (*word == program && !is_flags_value) {
      return {word, arguments.end()};
    }
    is_flags_value =
        !is_flags_value && word->starts_with("--") && *word != "--" && word->find('=') == std::string::npos;
  }
  return {};
}

/// One command's flags, bound to a request of its own.
class Parser {
 public:
  Parser(const Subcommand& command, bool is_default)
      : command_(command),
        is_default_(is_default),
        request_(command.blank),
        app_(std::string(command.description), is_default ? "culprit" : fmt::format("culprit {}", command.name)) {
    if (is_default) {
      app_.add_flag("--version")->description("Print the version, and the pickle decoders that are built in");
      app_.add_flag("--man-page")->description("Print the man page, as roff");
      app_.add_flag("--bash-completion")->description("Print the completion script for bash");
    }
    std::visit(
        [&]<typename Kind>(Kind& request) {
          if constexpr (!std::is_same_v<Kind, TextRequest>) {
            add_flags(app_, request);
          }
        },
        request_);
  }

  std::optional<Request> parse(const std::vector<std::string>& arguments) && {
    try {
      app_.parse(std::vector(arguments.rbegin(), arguments.rend()));  // CLI11 takes them from the back.
      if (auto* job = std::get_if<SuperviseRequest>(&request_); job != nullptr && !job->command.empty()) {
        job->command = command_as_typed(arguments, job->command.front());
      }
    } catch (const CLI::CallForHelp&) {
      return TextRequest{help()};
    } catch (const CLI::ParseError& error) {
      if (!text_asked_for()) {
        app_.exit(error);
        return std::nullopt;
      }
    }
    return text_asked_for().value_or(request_);
  }

  std::vector<Flag> flags() const {
    std::vector<Flag> flags;
    for (const CLI::Option* option : app_.get_options()) {
      Flag& flag = flags.emplace_back();
      for (const std::string& name : option->get_snames()) {
        flag.names.push_back("-" + name);
      }
      for (const std::string& name : option->get_lnames()) {
        flag.names.push_back("--" + name);
      }
      flag.positional = option->get_positional() ? option->get_name(true) : "";
      flag.value = option->get_items_expected_max() > 0 ? option->get_type_name() : "";
      flag.help = option->get_description();
    }
    return flags;
  }

 private:
  /// These flags need no PATH.
  std::optional<Request> text_asked_for() const {
    const auto has = [&](const char* flag) { return is_default_ && app_.count(flag) > 0; };
    if (has("--version")) {
      return TextRequest{
          fmt::format("culprit {}\npickle decoders: {}\n", version(), fmt::join(pickle_decoders(), ", "))};
    }
    if (has("--man-page")) {
      return TextRequest{make_man_page(describe_commands())};
    }
    if (has("--bash-completion")) {
      return TextRequest{make_bash_completion(describe_commands())};
    }
    return std::nullopt;
  }

  /// The examples are appended here because later CLI11 releases reflow a footer into one paragraph.
  std::string help() const {
    std::string text = app_.help();
    text.erase(text.find_last_not_of('\n') + 1);
    text += fmt::format("\n\nExamples:{}\n\n", command_.examples);
    if (is_default_) {
      text += "'culprit analyze PATH...' is the same. Other commands, each with its own --help:\n";
      for (const Subcommand& other : all_commands()) {
        const std::string call = fmt::format("culprit {} {}", other.name, other.arguments);
        text += other.gist.empty() ? "" : fmt::format("  {:<38}{}\n", call, other.gist);
      }
      text += '\n';
    }
    return text + fmt::format("Exit status: {}\n", command_.exit_status);
  }

  const Subcommand& command_;
  bool is_default_;
  Request request_;
  CLI::App app_;
};

std::vector<CommandManual> describe_commands() {
  std::vector<CommandManual> manuals;
  for (const Subcommand& command : all_commands()) {
    manuals.push_back({command, Parser(command, manuals.empty()).flags()});
  }
  return manuals;
}

}  // namespace

std::optional<Request> parse_command_line(int argc, const char* const* argv) {
  const std::vector<Subcommand> commands = all_commands();
  const std::vector<std::string> arguments(argv + std::min(argc, 1), argv + argc);
  const auto named = arguments.empty() ? commands.end() : std::ranges::find(commands, arguments[0], &Subcommand::name);
  if (named == commands.end()) {
    return Parser(commands.front(), true).parse(arguments);
  }
  return Parser(*named, named == commands.begin()).parse({arguments.begin() + 1, arguments.end()});
}

}  // namespace culprit::command
