#include "command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>
#include <string>

namespace culprit::command {
namespace {

constexpr const char* examples = R"(Examples:
  culprit job-48213/                    a folder of logs and flight-recorder dumps
  culprit slurm-48213.out dumps/        several paths that belong to one job
  culprit job-48213/ --format json      for a script

Exit status: 0 a report was written; 2 wrong usage, or nothing readable.)";

template <typename Choice>
void add_choice(CLI::App& app, const std::string& flag, Choice& choice, const std::map<std::string, Choice>& names,
                const std::string& help) {
  app.add_option_function<std::string>(
         flag, [&choice, names](const std::string& name) { choice = names.at(name); }, help)
      ->check(CLI::IsMember(names));
}

}  // namespace

std::variant<AnalyzeRequest, ExitStatus> parse_command_line(int argc, const char* const* argv) {
  CLI::App app(
      "Names the rank that a dead PyTorch job waited for, from its logs and flight-recorder dumps.\n"
      "'culprit PATH...' and 'culprit analyze PATH...' are the same.",
      "culprit");
  app.set_version_flag("--version", "culprit " + std::string(version()));
  app.footer(examples);

  AnalyzeRequest request;
  std::vector<std::string> paths;
  app.add_option("PATH", paths, "Files and folders of one job")->required();
  add_choice(app, "--format", request.format, {{"text", Format::text}, {"json", Format::json}},
             "The report's form (default: text)");
  app.add_flag("--all-ranks", request.all_ranks, "Show a row for each rank and group");
  add_choice(app, "--pickle-decoder", request.options.pickle_decoder,
             {{"auto", PickleDecoder::automatic}, {"native", PickleDecoder::native}, {"python", PickleDecoder::python}},
             "Who reads pickles (default: auto, which is native, and Python where that cannot)");
  app.add_option("--threads", request.options.threads, "Files to read at once (default: the cores available)")
      ->check(CLI::Range(1, 1024));
  app.add_flag("-v,--verbose", request.verbose, "Say on standard error what each file was read as");

  std::vector<std::string> arguments(argv + std::min(argc, 1), argv + argc);
  if (!arguments.empty() && arguments.front() == "analyze") {
    arguments.erase(arguments.begin());
  }
  std::ranges::reverse(arguments);  // CLI11 takes them from the back.
  try {
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::report_written : ExitStatus::unusable;
  }
  request.paths.assign(paths.begin(), paths.end());
  return request;
}

}  // namespace culprit::command
