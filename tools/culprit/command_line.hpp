#pragma once

#include <cstdint>
#include <filesystem>
#include <variant>
#include <vector>

#include <string>
#include "culprit/analyze.hpp"
#include "culprit/entries.hpp"
#include "culprit/gate.hpp"
#include "culprit/live.hpp"

namespace culprit::command {

enum class ExitStatus : std::uint8_t {
  report_written = 0,
  gate_failed = 1,
  unusable = 2,  ///< Wrong usage, nothing readable, or the report could not be written.
};

enum class Format : std::uint8_t { text, json, markdown, html };

struct Output {
  Format format = Format::text;
  std::string file = "-";
  bool unfolded = false;  ///< Every rank or group.
};

/// What every command that reads files is given.
struct Input {
  std::vector<std::filesystem::path> paths;
  Options options;
  bool verbose = false;
};

struct AnalyzeRequest {
  Input input;
  Output output;
};

struct DigestRequest {
  Input input;
  std::string output;
  std::string host;
};

struct HistoryRequest {
  Input input;
  Output output;
};

struct EntriesRequest {
  Input input;
  Output output;
  EntriesQuery query;
};

struct GateRequest {
  Input input;
  GateOptions gate;
  std::optional<std::string> new_baseline;
  std::optional<std::string> junit;
};

struct DoctorRequest {
  Output output;
  std::optional<std::string> env_file;
  std::optional<std::string> torch;
};

struct SnapshotRequest {
  Output output;
  std::optional<std::string> env_file;
  SnapshotOptions snapshot;
};

struct ExplainRequest {
  std::string word;
};

/// What to do, or the status to exit with once help, the version or a usage error has been printed.
using Request = std::variant<ExitStatus, AnalyzeRequest, DigestRequest, HistoryRequest, EntriesRequest, GateRequest,
                             DoctorRequest, SnapshotRequest, ExplainRequest>;

Request parse_command_line(int argc, const char* const* argv);

}  // namespace culprit::command
