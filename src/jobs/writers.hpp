// Tells the files of several jobs from the parts of one. The parts of a job hold different ranks, and two jobs hold the
// same ones.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "model/facts.hpp"

namespace culprit {

/// Who wrote some files, and when.
struct Writers {
  /// One job may hold a rank's steps in one file and its errors in another, so only lines of one kind are compared.
  enum class Kind : std::uint8_t { banner, step, error, exit, dump };

  std::set<std::pair<Rank, Kind>> ranks;  ///< As labelled by PyTorch or the launcher.
  std::set<Rank> claimed;                 ///< As labelled by the application, which may use local ranks.
  std::set<Pid> pids;
  std::set<std::string> hosts;
  std::set<std::string> job_ids;
  std::set<std::size_t> lines;  ///< Hashes of the timestamped lines, to recognise a copy.
  std::optional<LogTime> first;
  std::optional<LogTime> last;
  bool has_launcher = false;
  bool has_srun = false;  ///< srun's own lines go to the output of the whole job.
  bool has_job_log = false;
  bool has_damaged_log = false;

  void add(const FileFacts& facts);
};

/// The files that share one number in their names.
struct NumberedFiles {
  std::string number;
  Writers writers;
};

/// Whether each number is another job. Nothing where the files do not show it. `are_named_alike` says that one pattern
/// made all the names, without which different ranks prove nothing.
std::optional<bool> are_separate_jobs(const std::vector<NumberedFiles>& groups, bool are_named_alike);

/// Whether two folders hold different runs of the same ranks, and not parts or copies of one.
bool are_separate_runs(const Writers& a, const Writers& b);

}  // namespace culprit
