#pragma once

#include <chrono>

#include "culprit/analyze.hpp"

namespace culprit::command {

/// One line on standard error, if that is a terminal, once the work has lasted a second. It is wiped at the end.
/// The cursor is never hidden and no signal is caught, so Ctrl-C ends the process at once and leaves nothing to undo.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// The options, set to draw this bar.
  Options attach(Options options);

 private:
  void draw(const Activity& activity);

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool drawn_ = false;
};

}  // namespace culprit::command
