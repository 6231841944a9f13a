// Runs a job so that its failure explains itself; docs/run.md says how.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace culprit {

struct RunOptions {
  std::vector<std::string> command;
  std::optional<std::filesystem::path> folder;          ///< By default, one under culprit-runs/.
  std::optional<std::chrono::milliseconds> hang_after;  ///< Take a snapshot after this long with no output.
};

/// Runs the command with the flight recorder on, saves its output, and prints the verdict on standard error if it
/// fails. Returns its status as waitpid gives it. Throws InputError only where there is no command.
///
/// It forks, reaps every child, and leaves signals blocked. So call it from a process with one thread, which then ends.
/// Where the folder cannot be made, the command takes this process's place.
int run_job(const RunOptions& options);

}  // namespace culprit
