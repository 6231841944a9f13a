// Judges archived jobs in CI; docs/gate.md says how.
#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "culprit/analyze.hpp"

namespace culprit {

struct GateOptions {
  std::vector<std::string> fail_on;  ///< Failure, cause or action words. Empty for every failure.
  int exit_code = 0;                 ///< The exit code that the jobs ended with.
  std::optional<std::filesystem::path> baseline;
  bool is_exit_code_known = false;  ///< With a code of 0, a log that shows nothing of PyTorch then passes.
};

/// One attempt or test whose failure matches `GateOptions::fail_on`.
struct GateFailure {
  Attempt attempt;
  bool excused = false;
  int exit_code = 0;  ///< Set only if the exit code is the sole sign of failure.
};

struct GateJob {
  enum class Outcome : std::uint8_t { passed, excused, failed, broken };

  std::string job;
  Outcome outcome = Outcome::passed;
  std::string summary;
  std::string report;  ///< The text report, for a job that failed.
  std::vector<GateFailure> failures;
  std::optional<std::string> job_id;
};

struct GateResult {
  std::vector<GateJob> jobs;
  std::vector<std::string> gone;  ///< The baseline's entries that no job shows.

  /// 2 if a job is broken, else 1 if one failed, else 0.
  int exit_status() const;

  /// As if a baseline held every failure.
  void excuse_all();
};

/// Each path is one job, or a folder of jobs. Throws InputError for an unknown word in `fail_on`, or a baseline that
/// cannot be read.
GateResult run_gate(const std::vector<std::filesystem::path>& jobs, const GateOptions& gate = {},
                    const Options& options = {});

/// A line for each job, and a summary.
void write_text(std::ostream& out, const GateResult& result);
/// Its schema is `definitions/gate` in docs/report.schema.json.
void write_json(std::ostream& out, const GateResult& result);
void write_junit(std::ostream& out, const GateResult& result);
void write_markdown(std::ostream& out, const GateResult& result);
void write_github_annotations(std::ostream& out, const GateResult& result);

/// A baseline that excuses every failure in the result.
void write_baseline(std::ostream& out, const GateResult& result);

}  // namespace culprit
