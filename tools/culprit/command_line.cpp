#include "command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>
#include <string>

#include "period.hpp"

namespace culprit::command {
namespace {

constexpr const char* examples = R"(Examples:
  culprit job-48213/                    a folder of logs and flight-recorder dumps
  culprit slurm-48213.out dumps/        several paths that belong to one job
  kubectl logs trainer-0 | culprit -    standard input
  culprit job-48213/ --format json      for a script

Exit status: 0 a report was written; 2 wrong usage, or nothing readable.)";

template <typename Choice>
void add_choice(CLI::App& app, const std::string& flag, Choice& choice, const std::map<std::string, Choice>& names,
                const std::string& help) {
  app.add_option_function<std::string>(
         flag, [&choice, names](const std::string& name) { choice = names.at(name); }, help)
      ->check(CLI::IsMember(names));
}

void set_limit(const std::string& setting, Limits& limits) {
  const std::map<std::string, std::uint64_t*> names = {{"dump-mib", &limits.dump_mib},
                                                       {"expansion", &limits.expansion},
                                                       {"nesting", &limits.nesting},
                                                       {"world-size", &limits.world_size}};
  constexpr std::uint64_t largest = 1'000'000'000;
  const std::size_t equals = setting.find('=');
  const auto name = names.find(setting.substr(0, equals));
  std::uint64_t value = 0;
  if (name == names.end() || equals == std::string::npos ||
      !CLI::detail::lexical_cast(setting.substr(equals + 1), value) || value == 0 || value > largest) {
    throw CLI::ValidationError("--limit",
                               "takes dump-mib, expansion, nesting or world-size, '=', and a positive number");
  }
  *name->second = value;
}

void add_selection(CLI::App& app, Options& options) {
  const std::string group = "Choosing one incident";
  app.add_option("--job", options.job, "The scheduler's job id, where the logs state several")
      ->type_name("ID")
      ->group(group);
  app.add_option("--attempt", options.attempt, "One run of a job that restarted, or one test, counted from 0")
      ->type_name("N")
      ->group(group);
  app.add_option("--include", options.include, "Read only files that match")
      ->type_name("GLOB")
      ->allow_extra_args(false)
      ->group(group);
  app.add_option("--exclude", options.exclude, "Leave out files that match")
      ->type_name("GLOB")
      ->allow_extra_args(false)
      ->group(group);
}

void add_layout(CLI::App& app, Options& options) {
  const std::string group = "Unusual input";
  const CLI::Range positive(1, 1 << 24, "N");
  app.add_option("--world-size", options.world_size, "How many ranks the job had, where no file says")
      ->check(positive)
      ->group(group);
  app.add_option("--ranks-per-node", options.ranks_per_node,
                 "Where lines give only local ranks; nodes are taken in the order of their logs' names")
      ->check(positive)
      ->group(group);
  app.add_option_function<std::vector<std::string>>(
         "--patterns",
         [&options](const std::vector<std::string>& files) {
           options.pattern_files.assign(files.begin(), files.end());
         },
         "A JSON file of the site's own messages")
      ->type_name("FILE")
      ->allow_extra_args(false)
      ->group(group);
  app.add_option_function<std::vector<std::string>>(
         "--limit",
         [&options](const std::vector<std::string>& settings) {
           for (const std::string& setting : settings) {
             set_limit(setting, options.limits);
           }
         },
         "Raise dump-mib, expansion, nesting or world-size")
      ->type_name("NAME=N")
      ->allow_extra_args(false)
      ->group(group);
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
  app.add_option("PATH", paths, "Files, folders and archives of one job; - is standard input")->required();
  add_choice(app, "--format", request.format, {{"text", Format::text}, {"json", Format::json}},
             "The report's form (default: text)");
  app.add_flag("--all-ranks", request.all_ranks, "Show a row for each rank and group");
  add_choice(app, "--pickle-decoder", request.options.pickle_decoder,
             {{"auto", PickleDecoder::automatic}, {"native", PickleDecoder::native}, {"python", PickleDecoder::python}},
             "Who reads pickles (default: auto, which is native, and Python where that cannot)");
  app.add_option("--threads", request.options.threads, "Files to read at once (default: the cores available)")
      ->check(CLI::Range(1, 1024));
  app.add_flag("-v,--verbose", request.verbose, "Say on standard error what each file was read as");

  add_selection(app, request.options);
  PeriodFlags period;
  const std::string group = "Choosing one incident";
  app.add_option("--since", period.since,
                 "Leave out what is older: '2026-01-05 03:00', in the logs' zone or with its own")
      ->group(group);
  app.add_option("--until", period.until, "Leave out what is newer")->group(group);
  app.add_option("--tz", period.zone,
                 "The zone of the logs' stamps: UTC, +02:00 or Europe/Berlin (default: this machine's)")
      ->group(group);
  add_layout(app, request.options);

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
  request.options.period = parse_period(period);
  return request;
}

}  // namespace culprit::command
