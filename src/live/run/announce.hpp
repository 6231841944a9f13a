// Prints a verdict among the job's own output.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "culprit/diagnosis.hpp"

namespace culprit {

class Announcement {
 public:
  void add_line(std::string_view line);
  void add_report(const Diagnosis& diagnosis);

  /// On standard error, in one piece.
  void print() const;

 private:
  std::string text_;
};

/// The path quoted for a shell, and relative if it lies under the current folder.
std::string path_to_type(const std::filesystem::path& path);

}  // namespace culprit
