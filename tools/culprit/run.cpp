#include "run.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <memory>
#include <sstream>
#include <system_error>

#include "culprit/digest.hpp"
#include "culprit/explain.hpp"
#include "culprit/history.hpp"
#include "culprit/report.hpp"
#include "progress_bar.hpp"
#include "supervise.hpp"

namespace culprit::command {
namespace {

std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool wants_color() { return isatty(STDOUT_FILENO) != 0 && setting("NO_COLOR").empty() && setting("TERM") != "dumb"; }

/// Calls `work(paths, options)` under a progress bar, which is gone before anything else is printed.
template <typename Work>
auto read_input(const Input& input, spdlog::logger& log, Work work) {
  Options options = input.options;
  if (input.verbose) {
    options.log = [&](std::string_view message) { log.info("{}", message); };
  }
  ProgressBar bar;
  return work(input.paths, bar.attach(options));
}

using Paths = std::vector<std::filesystem::path>;

Paths files_of(const Input& input) {
  Paths files = input.paths;
  files.insert(files.end(), input.options.pattern_files.begin(), input.options.pattern_files.end());
  files.insert(files.end(), input.options.healthy_job.begin(), input.options.healthy_job.end());
  files.push_back(input.options.host_map.value_or(""));
  files.push_back(input.options.missing_nodes.value_or(""));
  return files;
}

/// A report for standard output is streamed, since a large job's can be tens of megabytes.
template <typename Writer>
void write_to(const std::string& file, const Paths& inputs, Writer write) {
  if (file != "-") {
    std::ostringstream text;
    write(text);
    save_report(file, text.view(), inputs);
    return;
  }
  write(std::cout);
  if (!std::cout.flush()) {
    throw std::runtime_error("the report could not be written: " + std::generic_category().message(errno));
  }
}

TextOptions text_options(const Output& output) {
  return {.color = output.file == "-" && wants_color(), .all_ranks = output.unfolded, .why = output.why};
}

/// The parser has checked the name.
const ReportFormat& format_of(const Output& output) {
  return *std::ranges::find(report_formats(), output.format, &ReportFormat::name);
}

template <typename Report>
ExitStatus write_report(const Report& report, const Output& output, const Paths& inputs) {
  write_to(output.file, inputs, [&](std::ostream& out) {
    if constexpr (std::is_same_v<Report, Diagnosis>) {
      format_of(output).write(out, report, text_options(output));
    } else if (output.format == "json") {
      write_json(out, report);
    } else if constexpr (std::is_same_v<Report, Checkup> || std::is_same_v<Report, GateResult>) {
      write_text(out, report);
    } else {
      write_text(out, report, text_options(output));
    }
  });
  return ExitStatus::report_written;
}

ExitStatus print(std::string_view text) {
  write_to("-", {}, [&](std::ostream& out) { out << text; });
  return ExitStatus::report_written;
}

ExitStatus run(const TextRequest& request, spdlog::logger& /*log*/) { return print(request.text); }

/// A command that is mistyped, or does not come first, would be reported as a missing file.
void check_for_stray_command(const Paths& paths) {
  const std::string word = paths.empty() ? "" : paths.front().string();
  const bool is_word = !word.empty() && std::ranges::all_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
  if (std::error_code ignored; is_word && !std::filesystem::exists(word, ignored)) {
    throw InputError(word + ": No such file or directory. A command must come first; culprit --help lists them");
  }
}

ExitStatus run(const AnalyzeRequest& request, spdlog::logger& log) {
  Input input = request.input;
  check_for_stray_command(input.paths);
  input.options.period = parse_period(request.period);
  input.options.keep_context = format_of(request.output).shows_context;
  return write_report(read_input(input, log, analyze), request.output, files_of(input));
}

ExitStatus run(const TimelineRequest& request, spdlog::logger& log) {
  Input input = request.input;
  input.options.period = parse_period(request.period);
  input.options.keep_moments = true;
  const Diagnosis diagnosis = read_input(input, log, analyze);
  write_to(request.output.file, files_of(input), [&](std::ostream& out) {
    if (request.output.format == "json") {
      write_timeline_json(out, diagnosis);
    } else {
      write_timeline_text(out, diagnosis, text_options(request.output));
    }
  });
  return ExitStatus::report_written;
}

ExitStatus run(const HistoryRequest& request, spdlog::logger& log) {
  Input input = request.input;
  input.options.period = parse_period(request.period);
  const History history = read_input(input, log, read_history);
  const Output& output = request.output;
  if (output.format != "csv" && output.format != "html") {
    return write_report(history, output, files_of(input));
  }
  // The CSV has no place for skipped files, so they go to standard error.
  for (const Skipped& skipped : history.skipped) {
    if (output.format == "csv" && skipped.damaged) {
      log.warn("skipped: {} {}", skipped.file, skipped.reason);
    }
  }
  write_to(output.file, files_of(input),
           [&](std::ostream& out) { output.format == "csv" ? write_csv(out, history) : write_html(out, history); });
  return ExitStatus::report_written;
}

ExitStatus run(const EntriesRequest& request, spdlog::logger& log) {
  const auto read = [&](const Paths& paths, const Options& options) { return line_up(paths, request.query, options); };
  return write_report(read_input(request.input, log, read), request.output, files_of(request.input));
}

ExitStatus run(const DoctorRequest& request, spdlog::logger& /*log*/) {
  const Environment environment = request.env_file ? read_environment(*request.env_file) : own_environment();
  return write_report(check_environment(environment, request.torch, request.backend), request.output,
                      {request.env_file.value_or("")});
}

ExitStatus run(const SnapshotRequest& request, spdlog::logger& /*log*/) {
  SnapshotOptions snapshot = request.snapshot;
  snapshot.environment = request.env_file ? read_environment(*request.env_file) : own_environment();
  if (std::array<char, 256> name{}; snapshot.host.empty() && gethostname(name.data(), name.size() - 1) == 0) {
    snapshot.host = name.data();
  }
  return write_report(take_snapshot(snapshot), request.output, {request.env_file.value_or("")});
}

ExitStatus run(const SuperviseRequest& request, spdlog::logger& /*log*/) {
  return static_cast<ExitStatus>(supervise(request));
}

ExitStatus run(const ExplainRequest& request, spdlog::logger& /*log*/) { return print(explain_word(request.word)); }

/// GitHub's runner also reads annotations from standard error, so they go there if JSON is on standard output.
void tell_github(const GateResult& result, const Output& output, spdlog::logger& log) {
  if (output.format == "json" && output.file == "-") {
    write_github_annotations(std::cerr, result);
  } else {
    write_to("-", {}, [&](std::ostream& out) { write_github_annotations(out, result); });
  }
  if (const std::string file(setting("GITHUB_STEP_SUMMARY")); !file.empty()) {
    std::ofstream summary(file, std::ios::app);
    write_markdown(summary, result);
    if (!summary.flush()) {
      log.warn("the step summary could not be written");
    }
  }
}

ExitStatus run(const GateRequest& request, spdlog::logger& log) {
  Paths jobs = files_of(request.input);
  jobs.push_back(request.gate.baseline.value_or(""));
  const auto judge = [&](const Paths& paths, const Options& options) { return run_gate(paths, request.gate, options); };
  GateResult result = read_input(request.input, log, judge);
  if (request.new_baseline && result.exit_status() == 2) {
    log.error("no baseline was written, since a job is broken");
  } else if (request.new_baseline) {
    write_to(*request.new_baseline, jobs, [&](std::ostream& out) { write_baseline(out, result); });
    result.excuse_all();
  }
  write_report(result, request.output, jobs);
  if (request.junit) {
    write_to(*request.junit, jobs, [&](std::ostream& out) { write_junit(out, result); });
  }
  if (setting("GITHUB_ACTIONS") == "true") {
    tell_github(result, request.output, log);
  }
  return static_cast<ExitStatus>(result.exit_status());
}

ExitStatus run(const DigestRequest& request, spdlog::logger& log) {
  if (request.output == "-" && isatty(STDOUT_FILENO) != 0) {
    throw InputError("a digest is not text; send it to a file or a pipe");
  }
  const auto write = [&](const auto& paths, const Options& options) {
    return write_digest(paths, request.output, request.host, options);
  };
  for (const Skipped& skipped : read_input(request.input, log, write)) {
    log.warn("skipped: {} {}", skipped.file, skipped.reason);
  }
  return ExitStatus::report_written;
}

}  // namespace

ExitStatus run_request(const Request& request) {
  spdlog::logger log("culprit", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  log.set_pattern("%n: %v");
  try {
    return std::visit([&](const auto& kind) { return run(kind, log); }, request);
  } catch (const std::bad_alloc&) {
    log.error("out of memory. Raise the limit (see ulimit -v), or analyse a digest of each node's files");
  } catch (const std::exception& error) {
    log.error("{}", error.what());
  }
  return ExitStatus::unusable;
}

}  // namespace culprit::command
