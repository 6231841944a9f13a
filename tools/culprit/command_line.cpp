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

Other commands, each with its own --help:
  culprit digest PATH... -o FILE        reduce a node's files to one small file
  culprit history JOB...                what recurs across incidents, and which host is behind them

Exit status: 0 a report was written; 2 wrong usage, or nothing readable.)";

constexpr const char* digest_examples = R"(Examples:
  culprit digest /scratch/job-48213/ -o /shared/48213/$HOSTNAME.digest --host $HOSTNAME
  culprit /shared/48213/                then, on any machine

Exit status: 0 the digest was written; 2 wrong usage, nothing readable, or it could not be written.)";

constexpr const char* history_examples = R"(Examples:
  culprit history runs/*/                      each folder is one job; give the oldest first
  culprit history reports/*.json --format json | jq -r '.drain[].node'

Exit status: 0 a report was written; 2 wrong usage, or no job was readable.)";

constexpr const char* one_incident = "Choosing one incident";
constexpr const char* unusual_input = "Unusual input";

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

template <typename Setter>
CLI::Option* add_list(CLI::App& app, const std::string& flag, Setter set, const std::string& help) {
  return app.add_option_function<std::vector<std::string>>(flag, set, help)->allow_extra_args(false);
}

/// The flags about reading files, which is all that a digest does.
void add_input(CLI::App& app, Input& input, const std::string& paths_help) {
  using Words = std::vector<std::string>;
  Options& options = input.options;
  app.add_option_function<Words>(
         "PATH", [&input](const Words& paths) { input.paths.assign(paths.begin(), paths.end()); }, paths_help)
      ->required();
  add_choice(app, "--pickle-decoder", options.pickle_decoder,
             {{"auto", PickleDecoder::automatic}, {"native", PickleDecoder::native}, {"python", PickleDecoder::python}},
             "Who reads pickles (default: auto, which is native, and Python where that cannot)");
  app.add_option("--threads", options.threads, "Cores to use (default: all that this process may run on)")
      ->check(CLI::Range(1, 1024));
  app.add_flag("-v,--verbose", input.verbose, "Say on standard error what each file was read as");
  add_list(
      app, "--include", [&options](const Words& globs) { options.include = globs; }, "Read only files that match")
      ->type_name("GLOB")
      ->group(one_incident);
  add_list(
      app, "--exclude", [&options](const Words& globs) { options.exclude = globs; }, "Leave out files that match")
      ->type_name("GLOB")
      ->group(one_incident);
  add_list(
      app, "--patterns", [&options](const Words& files) { options.pattern_files.assign(files.begin(), files.end()); },
      "A JSON file of the site's own messages")
      ->type_name("FILE")
      ->group(unusual_input);
  app.add_option_function<std::string>(
         "--host-map", [&options](const std::string& file) { options.host_map = file; },
         "The node of each pod or container: lines of HOST NODE, or the output of kubectl get pods -o wide")
      ->type_name("FILE")
      ->group(unusual_input);
  const auto set_limits = [&options](const Words& settings) {
    for (const std::string& setting : settings) {
      set_limit(setting, options.limits);
    }
  };
  add_list(app, "--limit", set_limits, "Raise dump-mib, expansion, nesting or world-size")
      ->type_name("NAME=N")
      ->group(unusual_input);
}

void add_selection(CLI::App& app, Options& options, PeriodFlags& period) {
  app.add_option("--job", options.job, "The scheduler's job id, where the logs state several")
      ->type_name("ID")
      ->group(one_incident);
  app.add_option("--attempt", options.attempt, "One run of a job that restarted, or one test, counted from 0")
      ->type_name("N")
      ->group(one_incident);
  app.add_option("--since", period.since,
                 "Leave out what is older: '2026-01-05 03:00', in the logs' zone or with its own")
      ->group(one_incident);
  app.add_option("--until", period.until, "Leave out what is newer")->group(one_incident);
  app.add_option("--tz", period.zone,
                 "The zone of the logs' stamps: UTC, +02:00 or Europe/Berlin (default: this machine's)")
      ->group(one_incident);
}

void add_layout(CLI::App& app, Options& options) {
  const CLI::Range positive(1, 1 << 24, "N");
  app.add_option("--world-size", options.world_size, "How many ranks the job had, where no file says")
      ->check(positive)
      ->group(unusual_input);
  app.add_option("--ranks-per-node", options.ranks_per_node,
                 "Where lines give only local ranks; nodes are taken in the order of their logs' names")
      ->check(positive)
      ->group(unusual_input);
}

void add_format(CLI::App& app, Format& format) {
  add_choice(app, "--format", format, {{"text", Format::text}, {"json", Format::json}},
             "The report's form (default: text)");
}

/// Nothing if the command should go on.
std::optional<ExitStatus> parse(CLI::App& app, std::vector<std::string> arguments) {
  std::ranges::reverse(arguments);  // CLI11 takes them from the back.
  try {
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::report_written : ExitStatus::unusable;
  }
  return std::nullopt;
}

Request parse_analyze(const std::vector<std::string>& arguments) {
  CLI::App app(
      "Names the rank that a dead PyTorch job waited for, from its logs and flight-recorder dumps.\n"
      "'culprit PATH...' and 'culprit analyze PATH...' are the same.",
      "culprit");
  app.set_version_flag("--version", "culprit " + std::string(version()));
  app.footer(examples);
  AnalyzeRequest request;
  PeriodFlags period;
  add_format(app, request.format);
  app.add_flag("--all-ranks", request.all_ranks, "Show a row for each rank and group");
  add_input(app, request.input, "Files, folders, archives and digests of one job; - is standard input");
  add_selection(app, request.input.options, period);
  add_layout(app, request.input.options);
  if (const std::optional<ExitStatus> status = parse(app, arguments)) {
    return *status;
  }
  request.input.options.period = parse_period(period);
  return request;
}

Request parse_digest(const std::vector<std::string>& arguments) {
  CLI::App app("Reduces files to one small file, which culprit reads in their place.", "culprit digest");
  app.footer(digest_examples);
  DigestRequest request;
  app.add_option("-o,--output", request.output, "The digest to write; - is standard output")
      ->type_name("FILE")
      ->required();
  app.add_option("--host", request.host, "The host that all these files come from, where they do not say")
      ->type_name("NAME");
  add_input(app, request.input, "Files, folders, archives and other digests; - is standard input");
  const std::optional<ExitStatus> status = parse(app, arguments);
  return status ? Request(*status) : Request(request);
}

Request parse_history(const std::vector<std::string>& arguments) {
  CLI::App app("Says what recurs across incidents: a host, a GPU, a rank number or a fingerprint.", "culprit history");
  app.footer(history_examples);
  HistoryRequest request;
  add_format(app, request.format);
  add_input(app, request.input, "One for each job: a folder, an archive, a digest, a log or a saved JSON report");
  const std::optional<ExitStatus> status = parse(app, arguments);
  return status ? Request(*status) : Request(request);
}

}  // namespace

Request parse_command_line(int argc, const char* const* argv) {
  using Parser = Request (*)(const std::vector<std::string>&);
  const std::map<std::string, Parser> commands = {
      {"analyze", parse_analyze}, {"digest", parse_digest}, {"history", parse_history}};
  const std::vector<std::string> arguments(argv + std::min(argc, 1), argv + argc);
  const auto command = arguments.empty() ? commands.end() : commands.find(arguments.front());
  return command == commands.end() ? parse_analyze(arguments)
                                   : command->second({arguments.begin() + 1, arguments.end()});
}

}  // namespace culprit::command
