#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <system_error>

#include "command_line.hpp"
#include "culprit/digest.hpp"
#include "culprit/history.hpp"
#include "culprit/report.hpp"
#include "progress_bar.hpp"

namespace culprit::command {
namespace {

bool wants_color() {
  const auto setting = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value != nullptr ? value : "");
  };
  return isatty(STDOUT_FILENO) != 0 && setting("NO_COLOR").empty() && setting("TERM") != "dumb";
}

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

template <typename Report>
ExitStatus write_report(const Report& report, Format format, bool all_ranks, spdlog::logger& log) {
  if (format == Format::json) {
    write_json(std::cout, report);
  } else {
    write_text(std::cout, report, {.color = wants_color(), .all_ranks = all_ranks});
  }
  if (!std::cout.flush()) {
    log.error("the report could not be written: {}", std::generic_category().message(errno));
    return ExitStatus::unusable;
  }
  return ExitStatus::report_written;
}

ExitStatus run(ExitStatus status, spdlog::logger& /*log*/) { return status; }

ExitStatus run(const AnalyzeRequest& request, spdlog::logger& log) {
  return write_report(read_input(request.input, log, analyze), request.format, request.all_ranks, log);
}

ExitStatus run(const HistoryRequest& request, spdlog::logger& log) {
  return write_report(read_input(request.input, log, read_history), request.format, false, log);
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

ExitStatus run(int argc, const char* const* argv) {
  spdlog::logger log("culprit", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  log.set_pattern("%n: %v");
  try {
    return std::visit([&](const auto& request) { return run(request, log); }, parse_command_line(argc, argv));
  } catch (const std::exception& error) {
    log.error("{}", error.what());
    return ExitStatus::unusable;
  }
}

}  // namespace
}  // namespace culprit::command

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  // A closed pipe or a size limit then fails the write, which is reported, and does not end the process without a word.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return static_cast<int>(culprit::command::run(argc, argv));
}
