// What each command is asked to do, as plain data.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "culprit/analyze.hpp"
#include "culprit/entries.hpp"
#include "culprit/gate.hpp"
#include "culprit/live.hpp"
#include "period.hpp"

namespace culprit::command {

/// `gate` can also exit with 1; see GateResult::exit_status().
enum class ExitStatus : std::uint8_t {
  report_written = 0,
  unusable = 2,  ///< Wrong usage, nothing readable, or the report could not be written.
};

struct Output {
  std::string format = "text";
  std::string file = "-";
  bool unfolded = false;  ///< Every rank or group.
  bool why = false;
};

/// What every command that reads files is given.
struct Input {
  std::vector<std::filesystem::path> paths;
  Options options;
  bool verbose = false;
};

struct AnalyzeRequest {
  Input input;
  PeriodFlags period;
  Output output;
};

struct TimelineRequest {
  Input input;
  PeriodFlags period;
  Output output;
};

struct DigestRequest {
  Input input;
  std::string output;
  std::string host;
};

struct HistoryRequest {
  Input input;
  PeriodFlags period;
  Output output;
};

struct EntriesRequest {
  Input input;
  Output output;
  EntriesQuery query;
};

struct GateRequest {
  Input input;
  Output output;
  GateOptions gate;
  std::optional<std::string> new_baseline;
  std::optional<std::string> junit;
};

struct DoctorRequest {
  Output output;
  std::optional<std::string> env_file;
  std::optional<std::string> torch;
  std::optional<std::string> backend;
};

struct SnapshotRequest {
  Output output;
  std::optional<std::string> env_file;
  SnapshotOptions snapshot;
};

struct SuperviseRequest {
  std::vector<std::string> command;
  std::optional<std::string> folder;
  std::optional<std::string> hang_after;  ///< As it was typed.
};

struct ExplainRequest {
  std::string word;
};

/// Help, the version, the man page or the completion script.
struct TextRequest {
  std::string text;
};

using Request =
    std::variant<TextRequest, AnalyzeRequest, TimelineRequest, DigestRequest, HistoryRequest, EntriesRequest,
                 GateRequest, DoctorRequest, SnapshotRequest, SuperviseRequest, ExplainRequest>;

}  // namespace culprit::command
