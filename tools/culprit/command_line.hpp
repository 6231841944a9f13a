#pragma once

#include <cstdint>
#include <filesystem>
#include <variant>
#include <vector>

#include "culprit/analyze.hpp"

namespace culprit::command {

enum class ExitStatus : std::uint8_t {
  report_written = 0,
  unusable = 2,  ///< Wrong usage, nothing readable, or the report could not be written.
};

enum class Format : std::uint8_t { text, json };

struct AnalyzeRequest {
  std::vector<std::filesystem::path> paths;
  Options options;
  Format format = Format::text;
  bool all_ranks = false;
  bool verbose = false;
};

/// What to do, or the status to exit with once help, the version or a usage error has been printed.
std::variant<AnalyzeRequest, ExitStatus> parse_command_line(int argc, const char* const* argv);

}  // namespace culprit::command
