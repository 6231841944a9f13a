// Finds the jobs under some paths and reads each, for every command that judges jobs.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "culprit/analyze.hpp"
#include "input/discover.hpp"
#include "input/file.hpp"
#include "jobs/find_jobs.hpp"
#include "jobs/loose_files.hpp"
#include "logs/catalog.hpp"
#include "model/job.hpp"

namespace culprit {

struct FoundJob {
  std::string name;  ///< The path that was given; for one of several jobs, that of its folder or its main log.
  std::optional<std::string> id;
  Discovery files;
  std::vector<std::filesystem::path> paths;  ///< Those that were given, and that it was found under.
  bool is_one_of_several = false;
  bool shares_a_log = false;
  std::shared_ptr<const LooseFiles> loose;
};

/// Safe to share between threads. The functions throw InputError.
class JobReader {
 public:
  explicit JobReader(const Options& options);

  /// Returns at least one job. A path with no job id, given beside other paths, belongs to each job in those.
  std::vector<FoundJob> find(const std::vector<std::filesystem::path>& paths, JobSearch search, unsigned threads) const;

  /// Throws NoJobError, and SeveralJobsError where the lines state several ids.
  std::vector<Job> read(const FoundJob& job, unsigned threads, ReadMeter& meter) const;

  Diagnosis diagnose(const std::vector<Job>& attempts, unsigned threads) const;

  bool states_id(const FoundJob& job, const std::string& id) const;

  const Options& options() const { return options_; }
  const std::vector<Placement>& placements() const { return placements_; }

 private:
  std::vector<FileFacts> read_quietly(Discovery files, unsigned threads) const;

  Options options_;
  Catalog catalog_;
  std::vector<Placement> placements_;
  std::vector<std::string> missing_nodes_;
};

}  // namespace culprit
