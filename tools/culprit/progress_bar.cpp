#include "progress_bar.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace culprit::command {
namespace {

constexpr const char* wipe_line = "\r\x1b[K";

std::string describe(const Activity& activity) {
  if (activity.files == 0) {
    return "Listing files";
  }
  constexpr std::size_t width = 24;
  const auto done = static_cast<std::size_t>(activity.share_read * width);
  if (activity.jobs > 1) {
    return fmt::format("Reading [{:<{}}] {:3.0f}%  {} MB of {} jobs", std::string(done, '='), width,
                       100 * activity.share_read, activity.bytes_read / 1'000'000, activity.jobs);
  }
  return fmt::format("{} [{:<{}}] {:3.0f}%  {} MB of {} file{}", activity.share_read < 1 ? "Reading" : "Working",
                     std::string(done, '='), width, 100 * activity.share_read, activity.bytes_read / 1'000'000,
                     activity.files, activity.files == 1 ? "" : "s");
}

}  // namespace

ProgressBar::~ProgressBar() {
  if (drawn_) {
    std::fputs(wipe_line, stderr);
  }
}

Options ProgressBar::attach(Options options) {
  const char* const terminal = std::getenv("TERM");
  if (isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb") && !options.log) {
    options.on_activity = [this](const Activity& activity) { draw(activity); };
  }
  return options;
}

void ProgressBar::draw(const Activity& activity) {
  // Somebody may be pasting a log into this terminal, or have sent the command to the background.
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  const bool awaits_paste = activity.files == 1 && activity.share_read == 0 && isatty(STDIN_FILENO) != 0;
  if (std::chrono::steady_clock::now() - start_ < std::chrono::seconds(1) || awaits_paste ||
      (foreground > 0 && foreground != getpgrp())) {
    return;
  }
  winsize size{};
  const bool has_size = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  std::fputs((wipe_line + describe(activity).substr(0, has_size ? size.ws_col - 1 : 79)).c_str(), stderr);
  drawn_ = true;
}

}  // namespace culprit::command
