#include "supervise.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <csignal>
#include <string>
#include <string_view>

#include "culprit/run.hpp"

namespace culprit::command {
namespace {

/// "90", "90s", "1.5m" or "1h30m".
std::chrono::milliseconds parse_hang_after(std::string_view text) {
  constexpr double shortest = 0.1;
  constexpr double longest = 365 * 86'400;
  const auto refuse = [] { return InputError("--hang-after takes a duration such as 90s, 15m or 1h30m"); };
  double seconds = 0;
  for (const std::size_t whole = text.size(); !text.empty();) {
    double count = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), count, std::chars_format::fixed);
    const auto digits = static_cast<std::size_t>(end - text.begin());
    const std::size_t unit = digits == whole ? 0 : std::string_view("smhd").find_first_of(text.substr(digits, 1));
    if (error != std::errc() || count < 0 || unit == std::string_view::npos) {
      throw refuse();
    }
    seconds += count * std::array{1, 60, 3600, 86'400}.at(unit);
    text.remove_prefix(std::min(digits + 1, text.size()));
  }
  if (seconds >= shortest && seconds <= longest) {
    return std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
  }
  throw refuse();
}

/// Kills this process with the signal. Returns only in PID 1 of a container, which cannot kill itself.
void die_of(int signal) {
  // A core dump of this process would overwrite the job's.
  ::prctl(PR_SET_DUMPABLE, 0);
  std::signal(signal, SIG_DFL);
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  ::sigprocmask(SIG_UNBLOCK, &one, nullptr);
  std::raise(signal);
}

}  // namespace

int supervise(const SuperviseRequest& request) {
  RunOptions options{.command = request.command};
  if (request.folder && !request.folder->empty()) {
    options.folder = *request.folder;
  }
  if (request.hang_after) {
    options.hang_after = parse_hang_after(*request.hang_after);
  }
  const int status = run_job(options);
  if (!WIFSIGNALED(status)) {
    return WEXITSTATUS(status);
  }
  die_of(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}

}  // namespace culprit::command
