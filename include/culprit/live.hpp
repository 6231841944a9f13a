// Checks a job's settings before a hang, and takes a snapshot during one; see docs/doctor.md and docs/live.md.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "culprit/analyze.hpp"

namespace culprit {

using Environment = std::map<std::string, std::string>;

Environment own_environment();

/// Lines of NAME=VALUE, with or without `export` and quotes; or /proc/PID/environ. Nothing in it is run. Throws
/// InputError.
Environment read_environment(const std::filesystem::path& file);

struct Check {
  enum class Level : std::uint8_t { ok, warning, problem };

  Level level = Level::ok;
  std::string setting;
  std::string text;
};

struct Checkup {
  std::optional<std::string> torch;  ///< The version that was given or found.
  bool leaves_evidence = false;      ///< No check found a problem.
  std::string summary;
  std::vector<Check> checks;
  std::vector<std::string> exports;  ///< Shell lines to add.
  std::string backend;               ///< As given or found: nccl-legacy, nccl2, torchcomms, hccl, xccl or gloo.
};

/// Checks whether a failure would leave evidence. Paths are tested on this machine, and never changed. Throws
/// InputError for an invalid version or an unknown backend.
Checkup check_environment(const Environment& environment, const std::optional<std::string>& torch = std::nullopt,
                          const std::optional<std::string>& backend = std::nullopt);

void write_text(std::ostream& out, const Checkup& checkup);
void write_json(std::ostream& out, const Checkup& checkup);

struct SnapshotOptions {
  Environment environment;           ///< The job's; it supplies `pipes` and `dumps` if they are not given.
  std::optional<std::string> pipes;  ///< The path prefix before "RANK.pipe".
  std::optional<std::string> dumps;  ///< The dumps' path prefix, before the rank.
  std::chrono::seconds wait{30};     ///< For each round of dumps.
  std::chrono::seconds interval{10};
  std::optional<std::filesystem::path> digest;  ///< Also keeps what was seen, for a verdict across nodes.
  std::string host;
};

/// Has the ranks on this machine dump twice, and analyses the second dumps. It writes only to their FIFOs, and to the
/// digest. Throws InputError where there is no pipe, or no rank answers.
Diagnosis take_snapshot(const SnapshotOptions& snapshot, const Options& options = {});

}  // namespace culprit
