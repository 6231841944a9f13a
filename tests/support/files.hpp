#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "culprit/analyze.hpp"
#include "util/ranges.hpp"

namespace culprit::test {

/// Contents by name.
using Files = std::map<std::string, std::string>;

std::filesystem::path source_path(const std::string& relative);
std::string read_text(const std::filesystem::path& path);
Files load_folder(const std::filesystem::path& folder);

/// A folder that goes away with the object.
class ScratchFolder {
 public:
  explicit ScratchFolder(const Files& files);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// The whole pipeline, over these files in a scratch folder.
Diagnosis analyze_files(const Files& files, const Options& options = {});
Diagnosis analyze_log(const std::string& text, const Options& options = {});

bool is_dump(const std::string& bytes);

/// "watchdog_timeout/host_stall 5", which reads well when a test fails.
std::string verdict_of(const Diagnosis& diagnosis);
inline std::string verdict(const std::string& log, const Options& options = {}) {
  return verdict_of(analyze_log(log, options));
}
/// "chosen", "outranked" or "declined".
std::string outcome_of(const Diagnosis& diagnosis, std::string_view rule);

/// What became of the rule on this log, and the verdict: "chosen: watchdog_timeout/host_stall 5".
inline std::string ruling(std::string_view rule, const std::string& log) {
  const Diagnosis diagnosis = analyze_log(log);
  return outcome_of(diagnosis, rule) + ": " + verdict_of(diagnosis);
}

std::string text_of(const Diagnosis& diagnosis);
std::string json_of(const Diagnosis& diagnosis);

}  // namespace culprit::test
