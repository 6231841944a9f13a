#pragma once

#include <cstdint>
#include <filesystem>
#include <variant>
#include <vector>

#include <string>
#include "culprit/analyze.hpp"

namespace culprit::command {

enum class ExitStatus : std::uint8_t {
  report_written = 0,
  unusable = 2,  ///< Wrong usage, nothing readable, or the report could not be written.
};

enum class Format : std::uint8_t { text, json };

/// What every command that reads files is given.
struct Input {
  std::vector<std::filesystem::path> paths;
  Options options;
  bool verbose = false;
};

struct AnalyzeRequest {
  Input input;
  Format format = Format::text;
  bool all_ranks = false;
};

struct DigestRequest {
  Input input;
  std::string output;
  std::string host;
};

struct HistoryRequest {
  Input input;
  Format format = Format::text;
};

/// What to do, or the status to exit with once help, the version or a usage error has been printed.
using Request = std::variant<ExitStatus, AnalyzeRequest, DigestRequest, HistoryRequest>;

Request parse_command_line(int argc, const char* const* argv);

}  // namespace culprit::command
