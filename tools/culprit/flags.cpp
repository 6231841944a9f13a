#include "flags.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>
#include <string>

#include "culprit/report.hpp"

namespace culprit::command {
namespace {

constexpr const char* one_incident = "Choosing one incident";
constexpr const char* unusual_input = "Unusual input";

/// Adds a flag that takes one of `words`. The help shows its value as "a|b", which the bash completion relies on.
CLI::Option* add_choice(CLI::App& app, const std::string& flag, const std::vector<std::string>& words,
                        const std::function<void(const std::string&)>& set, const std::string& help) {
  return app.add_option_function<std::string>(flag, set, help)
      ->check(CLI::IsMember(words).description(""))
      ->type_name(fmt::format("{}", fmt::join(words, "|")));
}

/// A range validator that adds no text to the help, where the value's name says enough.
CLI::Validator between(int least, int most) { return CLI::Range(least, most).description(""); }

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
void add_input(CLI::App& app, Input& input, const std::string& paths_help, const std::string& paths_name = "PATH") {
  using Words = std::vector<std::string>;
  Options& options = input.options;
  app.add_option_function<Words>(
         paths_name, [&input](const Words& paths) { input.paths.assign(paths.begin(), paths.end()); }, paths_help)
      ->type_name("")
      ->required();
  const auto set_decoder = [&options](const std::string& name) {
    options.pickle_decoder = std::map<std::string, PickleDecoder>{
        {"auto", PickleDecoder::automatic},
        {"native", PickleDecoder::native},
        {"python",
         PickleDecoder::python}}.at(name);
  };
  add_choice(app, "--pickle-decoder", {"auto", "native", "python"}, set_decoder,
             "Who reads pickles (default: auto, which is native, and Python where that cannot)");
  app.add_option("--threads", options.threads, "Cores to use (default: all that this process may run on)")
      ->type_name("N")
      ->check(between(1, 1024));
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

void add_period(CLI::App& app, PeriodFlags& period) {
  app.add_option("--since", period.since,
                 "Leave out what is older: 7d, 12h, or '2026-01-05 03:00' in the logs' zone or with its own")
      ->type_name("TIME")
      ->group(one_incident);
  app.add_option("--until", period.until, "Leave out what is newer")->type_name("TIME")->group(one_incident);
  app.add_option("--tz", period.zone,
                 "The zone of the logs' stamps: UTC, +02:00 or Europe/Berlin (default: this machine's)")
      ->type_name("ZONE")
      ->group(one_incident);
}

void add_comparison(CLI::App& app, Options& options) {
  add_list(
      app, "--compare",
      [&options](const std::vector<std::string>& paths) { options.healthy_job.assign(paths.begin(), paths.end()); },
      "A healthy run of the same job; no line that it printed too is an odd line")
      ->type_name("PATH");
}

CLI::Option* add_job(CLI::App& app, Options& options) {
  return app.add_option("--job", options.job, "One of several jobs, by the scheduler's id or the name of its folder")
      ->type_name("ID")
      ->group(one_incident);
}

void add_selection(CLI::App& app, Options& options, PeriodFlags& period) {
  CLI::Option* job = add_job(app, options);
  app.add_flag("--last", options.last_failed, "The newest of several jobs that failed")
      ->group(one_incident)
      ->excludes(job)
      ->option_text(" ");
  job->option_text("ID");  // CLI11 would add "Excludes: ..." to both.
  app.add_option("--attempt", options.attempt, "One run of a job that restarted, or one test, counted from 0")
      ->type_name("N")
      ->group(one_incident);
  add_period(app, period);
}

void add_layout(CLI::App& app, Options& options) {
  const CLI::Validator positive = between(1, 1 << 24);
  app.add_option("--world-size", options.world_size, "How many ranks the job had, where no file says")
      ->type_name("N")
      ->check(positive)
      ->group(unusual_input);
  app.add_option("--ranks-per-node", options.ranks_per_node,
                 "Where lines give only local ranks; nodes are taken in the order of their logs' names")
      ->type_name("N")
      ->check(positive)
      ->group(unusual_input);
}

std::vector<std::string> formats_of_a_job() {
  std::vector<std::string> formats;
  std::ranges::transform(report_formats(), std::back_inserter(formats),
                         [](const ReportFormat& format) { return std::string(format.name); });
  return formats;
}

void add_output(CLI::App& app, Output& output, const std::vector<std::string>& formats = {"text", "json"}) {
  add_choice(
      app, "--format", formats, [&output](const std::string& name) { output.format = name; },
      "The report's form (default: text)");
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
      ->type_name("SECONDS")
      ->check(between(1, 86'400));
}

}  // namespace

void add_flags(CLI::App& app, AnalyzeRequest& request) {
  add_output(app, request.output, formats_of_a_job());
  app.add_flag("--all-ranks", request.output.unfolded, "Show a row for each rank and group");
  app.add_flag("--why", request.output.why, "Add to the text what each rule found, or why it declined");
  app.add_option("--rank", request.input.options.story_of,
                 "Tell this rank's story, and why it is or is not the culprit")
      ->type_name("N")
      ->check(between(0, 1 << 24));
  add_comparison(app, request.input.options);
  add_input(app, request.input, "Files, folders, archives, digests and dump prefixes; - is standard input");
  add_selection(app, request.input.options, request.period);
  add_layout(app, request.input.options);
  app.add_option_function<std::string>(
         "--missing-nodes", [&](const std::string& file) { request.input.options.missing_nodes = file; },
         "The nodes from which nothing could be collected, one a line, for the JSON report")
      ->type_name("FILE")
      ->group(unusual_input);
}

void add_flags(CLI::App& app, TimelineRequest& request) {
  add_output(app, request.output);
  app.add_flag("--all", request.output.unfolded, "Show more than the first 200 lines");
  add_comparison(app, request.input.options);
  add_input(app, request.input, "Files, folders, archives, digests and dump prefixes; - is standard input");
  add_selection(app, request.input.options, request.period);
  add_layout(app, request.input.options);
}

void add_flags(CLI::App& app, DigestRequest& request) {
  app.add_option("-o,--output", request.output, "The digest to write; - is standard output")
      ->type_name("FILE")
      ->required();
  app.add_option("--host", request.host, "The host that all these files come from, where they do not say")
      ->type_name("NAME");
  add_input(app, request.input, "Files, folders, archives and other digests; - is standard input");
}

void add_flags(CLI::App& app, HistoryRequest& request) {
  add_output(app, request.output, {"text", "json", "csv", "html"});
  add_input(app, request.input, "A folder of jobs, or one job: a folder, an archive, a digest, a log or a saved report",
            "JOB");
  add_period(app, request.period);
}

void add_flags(CLI::App& app, EntriesRequest& request) {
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
      ->type_name("N")
      ->check(between(0, 1'000'000));
  app.add_flag("--stacks", request.input.options.keep_stacks, "Show the whole stack of each call");
  app.add_flag("--all-groups", request.output.unfolded, "Show more than the first eight groups");
  app.add_option("--attempt", request.input.options.attempt, "One run of a job that restarted")->type_name("N");
  add_output(app, request.output);
  add_input(app, request.input, "The dumps of one job, and any logs");
  add_job(app, request.input.options);
}

void add_flags(CLI::App& app, GateRequest& request) {
  app.add_option("--fail-on", request.gate.fail_on, "Fail only on these failure, cause or action words")
      ->type_name("A,B")
      ->allow_extra_args(false)
      ->delimiter(',');
  const auto set_exit_code = [&](int code) {
    request.gate.exit_code = code;
    request.gate.is_exit_code_known = true;
  };
  app.add_option_function<int>("--exit-code", set_exit_code,
                               "The job's own; if not 0, a job that shows no failure counts as failure 'unknown'")
      ->type_name("N")
      ->check([](const std::string& code) { return code.empty() ? "is empty" : ""; });
  CLI::Option* baseline = app.add_option_function<std::string>(
      "--baseline", [&](const std::string& file) { request.gate.baseline = file; },
      "Fail only on what this file lacks");
  app.add_option("--write-baseline", request.new_baseline, "Record today's failures, and pass")
      ->type_name("FILE")
      ->option_text("FILE")
      ->excludes(baseline->type_name("FILE")->option_text("FILE"));
  app.add_option("--junit", request.junit, "Also write JUnit XML")->type_name("FILE");
  add_output(app, request.output);
  add_input(app, request.input, "A folder of jobs, or one job: a folder, an archive or a file", "JOB");
}

void add_flags(CLI::App& app, DoctorRequest& request) {
  app.add_option("ENV_FILE,--env-file", request.env_file, "Lines of NAME=VALUE, to check in place of this environment")
      ->type_name("FILE");
  app.add_option("--torch,--torch-version", request.torch,
                 "PyTorch's version (default: the one on the environment's paths)")
      ->type_name("VERSION");
  app.add_option("--backend", request.backend,
                 "nccl, rccl, nccl-legacy, nccl2, torchcomms, hccl, xccl or gloo (default: the one that the "
                 "environment points to)")
      ->type_name("NAME");
  add_output(app, request.output);
}

void add_flags(CLI::App& app, SnapshotRequest& request) {
  SnapshotOptions& snapshot = request.snapshot;
  app.add_option("--env-file", request.env_file, "The job's environment, if it is not this one")->type_name("FILE");
  app.add_option("--pipes", snapshot.pipes, "Default: $TORCH_NCCL_DEBUG_INFO_PIPE_FILE, or HCCL's or XCCL's")
      ->type_name("PREFIX");
  app.add_option("--dumps", snapshot.dumps, "Default: where the environment makes PyTorch write them")
      ->type_name("PREFIX");
  add_seconds(app, "--wait", snapshot.wait, "How long the ranks get for each dump");
  add_seconds(app, "--interval", snapshot.interval, "Between the two dumps; more than a step takes");
  app.add_option_function<std::string>(
         "--digest", [&](const std::string& file) { snapshot.digest = file; },
         "Also save what was seen, for a verdict across nodes")
      ->type_name("FILE");
  app.add_option("--host", snapshot.host, "This node's name (default: its host name)")->type_name("NAME");
  add_output(app, request.output, formats_of_a_job());
}

void add_flags(CLI::App& app, SuperviseRequest& request) {
  app.add_option("--dir", request.folder,
                 "Where logs and dumps go (default: culprit-runs/ and the scheduler's job id, or else the time)")
      ->type_name("DIR");
  app.add_option("--hang-after", request.hang_after,
                 "After this long with no output, such as 90s or 15m, take a snapshot and leave the job running")
      ->type_name("DURATION");
  app.add_option("COMMAND", request.command, "The job's command and its arguments")->type_name("")->required();
  app.positionals_at_end();
}

void add_flags(CLI::App& app, ExplainRequest& request) {
  app.add_option("WORD", request.word, "As a report spells it")->type_name("");
}

}  // namespace culprit::command
