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
#include "culprit/report.hpp"

namespace culprit::command {
namespace {

bool wants_color() {
  const auto setting = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value != nullptr ? value : "");
  };
  return isatty(STDOUT_FILENO) != 0 && setting("NO_COLOR").empty() && setting("TERM") != "dumb";
}

ExitStatus run(AnalyzeRequest request, spdlog::logger& log) {
  if (request.verbose) {
    request.options.log = [&](std::string_view message) { log.info("{}", message); };
  }
  const Diagnosis diagnosis = analyze(request.paths, request.options);
  if (request.format == Format::json) {
    write_json(std::cout, diagnosis);
  } else {
    write_text(std::cout, diagnosis, {.color = wants_color(), .all_ranks = request.all_ranks});
  }
  if (!std::cout.flush()) {
    log.error("the report could not be written: {}", std::generic_category().message(errno));
    return ExitStatus::unusable;
  }
  return ExitStatus::report_written;
}

ExitStatus run(int argc, const char* const* argv) {
  spdlog::logger log("culprit", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  log.set_pattern("%n: %v");
  try {
    auto parsed = parse_command_line(argc, argv);
    auto* request = std::get_if<AnalyzeRequest>(&parsed);
    return request != nullptr ? run(std::move(*request), log) : std::get<ExitStatus>(parsed);
  } catch (const std::exception& error) {
    log.error("{}", error.what());
    return ExitStatus::unusable;
  }
}

}  // namespace
}  // namespace culprit::command

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  // A closed pipe then fails the write, which is reported, and does not end the process without a word.
  std::signal(SIGPIPE, SIG_IGN);
  return static_cast<int>(culprit::command::run(argc, argv));
}
