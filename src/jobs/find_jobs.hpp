// Sorts files into jobs. docs/jobs.md tells the rules.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "jobs/writers.hpp"

namespace culprit {

struct JobFiles {
  std::optional<std::string> id;
  std::string folder;              ///< Where the job has a folder or an archive to itself.
  std::vector<std::size_t> files;  ///< The one that it is named after comes first.
  bool shares_a_log = false;       ///< One of its files holds other jobs too.
};

struct JobSplit {
  std::vector<JobFiles> jobs;      ///< One with all the files, unless there are several.
  std::vector<std::size_t> loose;  ///< Files that name no job and are no job's log, such as dumps and kernel logs.
};

/// How far to look.
enum class JobSearch : std::uint8_t {
  names,    ///< For ids in the names.
  folders,  ///< Also for a folder for each job.
  lines,    ///< Also for ids inside the files, which costs a reading of each.
};

struct FileProbe {
  std::function<void(std::size_t file, Writers&)> read;  ///< Adds a file's writers. It is called on several threads.
  unsigned threads = 1;
};

/// Only a few files are read, unless their names do not show their job. Pass an empty name for a file that must not
/// affect the split.
JobSplit find_jobs(const std::vector<std::string>& names, JobSearch search, const FileProbe& probe);

}  // namespace culprit
