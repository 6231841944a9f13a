#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "culprit/analyze.hpp"
#include "model/facts.hpp"

namespace culprit {

/// The files hold no job. The message says what was looked for, and why the files did not qualify.
class NoJobError : public InputError {
 public:
  NoJobError(const std::vector<std::filesystem::path>& paths, const std::vector<FileFacts>& files);

  /// Any error on one line, for a list of jobs.
  static std::string briefly(const std::exception& error);

  /// Whether a log with some text was read, and no file was damaged.
  bool has_sound_log() const { return has_sound_log_; }

 private:
  bool has_sound_log_;
  std::runtime_error brief_;  ///< A string that copies without throwing.
};

}  // namespace culprit
