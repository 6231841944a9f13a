// Reads many jobs in parallel, with only a few diagnoses in memory at a time.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "pipeline/job_reader.hpp"

namespace culprit {

struct JobResult {
  std::optional<Diagnosis> diagnosis;
  std::string error;           ///< On one line, where there is no diagnosis.
  bool is_other_work = false;  ///< Its files show no PyTorch job.
  bool has_sound_log = false;  ///< Some file is a log with text in it, and no file is damaged.
  bool has_several = false;    ///< Its lines state several jobs.
  bool is_saved_report = false;
  std::chrono::sys_seconds ended;  ///< In UTC: by its logs, or else when its files were last written.
};

/// Bad input never throws: it becomes the result's error.
JobResult try_job(const JobReader& reader, const FoundJob& job, unsigned threads, ReadMeter& progress);

/// A job's position, independent of the threads: the index of its path, and then its index by id within that path.
using JobOrder = std::pair<std::size_t, std::size_t>;

using JobVisitor = std::function<void(const JobOrder&, const FoundJob&, JobResult&)>;
using SavedReportReader = std::function<std::optional<Diagnosis>(const std::filesystem::path&)>;

/// Each path is a job or a folder of jobs, but separate files that are named after one job are read as one. `visit` is
/// called for one job at a time, in any order. `read_saved`, if set, is offered each path that is one job.
void for_each_job(const std::vector<std::filesystem::path>& paths, const JobReader& reader, const JobVisitor& visit,
                  const SavedReportReader& read_saved = nullptr);

}  // namespace culprit
