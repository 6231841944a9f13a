#include "pipeline/many_jobs.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "assemble/select/selection.hpp"
#include "history/run_time.hpp"
#include "jobs/job_names.hpp"
#include "pipeline/activity.hpp"
#include "pipeline/gather.hpp"
#include "pipeline/no_job.hpp"
#include "util/parallel.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

namespace fs = std::filesystem;
using PathList = std::vector<fs::path>;

void date_result(JobResult& result, std::chrono::sys_seconds written, const Period& period) {
  const std::optional<std::chrono::sys_seconds> logged =
      result.diagnosis ? to_utc(result.diagnosis->attempts.back().times.ended, period.log_zone) : std::nullopt;
  result.ended = logged.value_or(written);
}

/// A shell's "logs/*" gives a job's .out and .err as two paths.
std::vector<PathList> join_files_of_one_job(const PathList& paths, const JobReader& reader, unsigned threads) {
  const PathList named = filtered(paths, [](const fs::path& path) {
    std::error_code ignored;
    return read_file_name(path.native()) && fs::is_regular_file(path, ignored);
  });
  // Two folders may each hold a job of the same number.
  std::map<fs::path, PathList> by_folder;
  for (const fs::path& path : named) {
    by_folder[path.parent_path()].push_back(path);
  }
  std::map<std::string, std::pair<fs::path, std::string>> jobs_of_files;
  for (const auto& [folder, files] : by_folder) {
    for (const FoundJob& job :
         files.size() > 1 ? reader.find(files, JobSearch::names, threads) : std::vector<FoundJob>()) {
      for (const InputFile& file : job.files.files) {
        const std::optional<NumberedName> name = read_file_name(file.path);
        if (job.id && name && job.id->starts_with(name->number)) {
          jobs_of_files[file.path] = {folder, *job.id};
        }
      }
    }
  }
  std::vector<PathList> groups;
  std::map<std::pair<fs::path, std::string>, std::size_t> places;
  for (const fs::path& path : paths) {
    const auto job = jobs_of_files.find(path.native());
    const std::size_t place =
        job == jobs_of_files.end() ? groups.size() : places.try_emplace(job->second, groups.size()).first->second;
    groups.resize(std::max(groups.size(), place + 1));
    groups[place].push_back(path);
  }
  return groups;
}

class JobWalk {
 public:
  JobWalk(const JobReader& reader, const JobVisitor& visit, const SavedReportReader& read_saved)
      : reader_(reader),
        visit_(visit),
        read_saved_(read_saved),
        threads_(threads_to_use(reader.options())),
        ticker_(reader.options()) {}

  void run(const PathList& paths) {
    const std::vector<PathList> groups = join_files_of_one_job(paths, reader_, threads_);
    ticker_.meter().jobs = groups.size();
    // A path that is one job is read as soon as it is listed. The jobs of a folder wait, and then share the threads.
    parallel_for(groups.size(), threads_,
                 [&](std::size_t index) { open(index, groups[index], share_among(groups.size())); });
    parallel_for(waiting_.size(), threads_, [&](std::size_t index) {
      const auto& [order, job] = waiting_[index];
      JobResult result = try_job(reader_, job, share_among(waiting_.size()), ticker_.meter());
      report(order, job, result);
    });
  }

 private:
  unsigned share_among(std::size_t jobs) const {
    return static_cast<unsigned>(std::max<std::size_t>(1, threads_ / jobs));
  }

  void open(std::size_t index, const PathList& paths, unsigned threads) {
    std::vector<FoundJob> jobs = {{.name = paths.front().string(), .paths = paths}};
    JobResult result;
    try {
      result.diagnosis = read_saved_ && paths.size() == 1 ? read_saved_(paths.front()) : std::nullopt;
      result.is_saved_report = result.diagnosis.has_value();
      if (result.is_saved_report) {
        date_result(result, last_written(paths.front()), reader_.options().period);
      } else {
        jobs = reader_.find(paths, JobSearch::folders, threads);
      }
      if (!result.is_saved_report && jobs.size() == 1) {
        result = try_job(reader_, jobs.front(), threads, ticker_.meter());
        jobs = result.has_several ? reader_.find(paths, JobSearch::lines, threads) : std::move(jobs);
      }
    } catch (const std::runtime_error& error) {
      result = {.error = error.what(), .ended = last_written(paths.front())};
    }
    if (jobs.size() == 1) {
      report({index, 0}, jobs.front(), result);
      return;
    }
    const std::lock_guard lock(mutex_);
    ticker_.meter().jobs += jobs.size() - 1;
    for (std::size_t place = 0; place < jobs.size(); ++place) {
      waiting_.emplace_back(JobOrder{index, place}, std::move(jobs[place]));
    }
  }

  void report(const JobOrder& order, const FoundJob& job, JobResult& result) {
    const std::lock_guard lock(mutex_);
    visit_(order, job, result);
    ticker_.meter().parts_read += ReadMeter::whole_file;
  }

  const JobReader& reader_;
  const JobVisitor& visit_;
  const SavedReportReader& read_saved_;
  unsigned threads_;
  ActivityTicker ticker_;
  std::mutex mutex_;
  std::vector<std::pair<JobOrder, FoundJob>> waiting_;
};

}  // namespace

JobResult try_job(const JobReader& reader, const FoundJob& job, unsigned threads, ReadMeter& progress) {
  JobResult result;
  ReadMeter meter;
  try {
    result.diagnosis = reader.diagnose(reader.read(job, threads, meter), threads);
  } catch (const NoJobError& error) {
    result = {.error = NoJobError::briefly(error), .is_other_work = true, .has_sound_log = error.has_sound_log()};
  } catch (const SeveralJobsError& error) {
    result = {.error = error.what(), .has_several = true};
  } catch (const std::runtime_error& error) {
    result.error = error.what();
  }
  progress.files += meter.files;
  progress.bytes_read += meter.bytes_read;
  date_result(result,
              meter.last_written > 0 ? std::chrono::sys_seconds(std::chrono::seconds(meter.last_written))
                                     : last_written(job.name),
              reader.options().period);
  return result;
}

void for_each_job(const PathList& paths, const JobReader& reader, const JobVisitor& visit,
                  const SavedReportReader& read_saved) {
  JobWalk(reader, visit, read_saved).run(paths);
}

}  // namespace culprit
