#include "command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>
#include <string>

#include "help.hpp"
#include "period.hpp"

namespace culprit::command {
namespace {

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

void add_output(CLI::App& app, Output& output, bool can_be_handed_on = false) {
  std::map<std::string, Format> formats = {{"text", Format::text}, {"json", Format::json}};
  if (can_be_handed_on) {
    formats.insert({{"markdown", Format::markdown}, {"html", Format::html}});
  }
  add_choice(app, "--format", output.format, formats, "The report's form (default: text)");
  app.add_option("-o,--output", output.file, "Write the report there, and not to standard output")->type_name("FILE");
}

/// "0-7" or "64".
void add_ranks(const std::string& range, std::vector<int>& ranks) {
  const std::size_t dash = range.find('-');
  int first = 0;
  int last = 0;
  if (range.empty() || !CLI::detail::lexical_cast(range.substr(0, dash), first) || dash == 0 ||
      !CLI::detail::lexical_cast(range.substr(dash + 1), last) || last < first || last >= 1 << 24) {
    throw CLI::ValidationError("--ranks", "takes numbers and ranges, such as 0-7,64");
  }
  for (int rank = first; rank <= last; ++rank) {
    ranks.push_back(rank);
  }
}

void add_seconds(CLI::App& app, const std::string& flag, std::chrono::seconds& seconds, const std::string& help) {
  app.add_option_function<int>(
         flag, [&seconds](int count) { seconds = std::chrono::seconds(count); },
         help + " (default: " + std::to_string(seconds.count()) + ")")
      ->check(CLI::Range(1, 86'400, "SECONDS"));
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

template <typename Kind>
Request parse_into(CLI::App& app, const std::vector<std::string>& arguments, const Kind& request) {
  const std::optional<ExitStatus> status = parse(app, arguments);
  return status ? Request(*status) : Request(request);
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
  add_output(app, request.output, true);
  app.add_flag("--all-ranks", request.output.unfolded, "Show a row for each rank and group");
  add_input(app, request.input, "Files, folders, archives and digests of one job; - is standard input");
  add_selection(app, request.input.options, period);
  add_layout(app, request.input.options);
  if (const std::optional<ExitStatus> status = parse(app, arguments)) {
    return *status;
  }
  request.input.options.period = parse_period(period);
  request.input.options.keep_context = request.output.format == Format::html;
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
  return parse_into(app, arguments, request);
}

Request parse_history(const std::vector<std::string>& arguments) {
  CLI::App app("Says what recurs across incidents: a host, a GPU, a rank number or a fingerprint.", "culprit history");
  app.footer(history_examples);
  HistoryRequest request;
  add_output(app, request.output);
  add_input(app, request.input, "One for each job: a folder, an archive, a digest, a log or a saved JSON report");
  return parse_into(app, arguments, request);
}

Request parse_entries(const std::vector<std::string>& arguments) {
  CLI::App app("Lines the collectives up across ranks, around the point where they part.", "culprit entries");
  app.footer(entries_examples);
  EntriesRequest request;
  const auto set_ranks = [&](const std::vector<std::string>& ranges) {
    for (const std::string& range : ranges) {
      add_ranks(range, request.query.ranks);
    }
  };
  add_list(app, "--ranks", set_ranks, "Only these ranks: 0-7,64")->type_name("LIST")->delimiter(',');
  app.add_option("--group", request.query.groups, "Only these groups, by name or description")
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->delimiter(',');
  app.add_option("--last", request.query.last, "How many collectives before they part (default: 4)")
      ->check(CLI::Range(0, 1'000'000, "N"));
  app.add_flag("--stacks", request.input.options.keep_stacks, "Show the whole stack of each call");
  app.add_flag("--all-groups", request.output.unfolded, "Show more than the first eight groups");
  app.add_option("--attempt", request.input.options.attempt, "One run of a job that restarted")->type_name("N");
  add_output(app, request.output);
  add_input(app, request.input, "The dumps of one job, and any logs");
  return parse_into(app, arguments, request);
}

Request parse_gate(const std::vector<std::string>& arguments) {
  CLI::App app("Passes or fails archived jobs in CI.", "culprit gate");
  app.footer(gate_examples);
  GateRequest request;
  app.add_option("--fail-on", request.gate.fail_on, "Fail only on these failure, cause or action words")
      ->type_name("A,B")
      ->allow_extra_args(false)
      ->delimiter(',');
  app.add_option("--exit-code", request.gate.exit_code, "The job's own; if not 0, no failure reads as unknown")
      ->type_name("N")
      ->check([](const std::string& code) { return code.empty() ? "is empty" : ""; });
  CLI::Option* baseline = app.add_option_function<std::string>(
      "--baseline", [&](const std::string& file) { request.gate.baseline = file; },
      "Fail only on what this file lacks");
  app.add_option("--write-baseline", request.new_baseline, "Record today's failures, and pass")
      ->type_name("FILE")
      ->excludes(baseline->type_name("FILE"));
  app.add_option("--junit", request.junit, "Also write JUnit XML")->type_name("FILE");
  add_input(app, request.input, "One for each job: a folder, an archive or a file");
  return parse_into(app, arguments, request);
}

Request parse_doctor(const std::vector<std::string>& arguments) {
  CLI::App app("Says whether a failure in this environment would leave evidence, and what to set.", "culprit doctor");
  app.footer(doctor_examples);
  DoctorRequest request;
  app.add_option("ENV_FILE,--env-file", request.env_file, "Lines of NAME=VALUE, to check in place of this environment")
      ->type_name("FILE");
  app.add_option("--torch,--torch-version", request.torch,
                 "PyTorch's version (default: the one on the environment's paths)")
      ->type_name("VERSION");
  add_output(app, request.output);
  return parse_into(app, arguments, request);
}

Request parse_snapshot(const std::vector<std::string>& arguments) {
  CLI::App app("Has the ranks on this node dump twice, without ending them, and says whether and where they hang.",
               "culprit snapshot");
  app.footer(snapshot_examples);
  SnapshotRequest request;
  SnapshotOptions& snapshot = request.snapshot;
  app.add_option("--env-file", request.env_file, "The job's environment, if it is not this one")->type_name("FILE");
  app.add_option("--pipes", snapshot.pipes, "Default: $TORCH_NCCL_DEBUG_INFO_PIPE_FILE")->type_name("PREFIX");
  app.add_option("--dumps", snapshot.dumps, "Default: where the environment makes PyTorch write them")
      ->type_name("PREFIX");
  add_seconds(app, "--wait", snapshot.wait, "How long the ranks get for each dump");
  add_seconds(app, "--interval", snapshot.interval, "Between the two dumps; more than a step takes");
  app.add_option_function<std::string>(
         "--digest", [&](const std::string& file) { snapshot.digest = file; },
         "Also save what was seen, for a verdict across nodes")
      ->type_name("FILE");
  app.add_option("--host", snapshot.host, "This node's name (default: its host name)")->type_name("NAME");
  add_output(app, request.output, true);
  return parse_into(app, arguments, request);
}

Request parse_explain(const std::vector<std::string>& arguments) {
  CLI::App app("Prints the page of a rule, a failure or a cause.", "culprit explain");
  app.footer(explain_examples);
  ExplainRequest request;
  app.add_option("WORD", request.word, "As a report spells it");
  return parse_into(app, arguments, request);
}

}  // namespace

Request parse_command_line(int argc, const char* const* argv) {
  using Parser = Request (*)(const std::vector<std::string>&);
  const std::map<std::string, Parser> commands = {
      {"analyze", parse_analyze}, {"digest", parse_digest}, {"history", parse_history},   {"entries", parse_entries},
      {"gate", parse_gate},       {"doctor", parse_doctor}, {"snapshot", parse_snapshot}, {"explain", parse_explain}};
  const std::vector<std::string> arguments(argv + std::min(argc, 1), argv + argc);
  const auto command = arguments.empty() ? commands.end() : commands.find(arguments.front());
  return command == commands.end() ? parse_analyze(arguments)
                                   : command->second({arguments.begin() + 1, arguments.end()});
}

}  // namespace culprit::command
