#include "pipeline/one_job.hpp"

#include <algorithm>

#include "assemble/select/selection.hpp"
#include "history/judge.hpp"
#include "model/damage.hpp"
#include "pipeline/gather.hpp"
#include "pipeline/many_jobs.hpp"
#include "util/format.hpp"
#include "util/parallel.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

// Jobs are read in batches, so that listing thousands, or finding the last failure, need not read them all.
constexpr std::size_t jobs_read_at_once = 200;

struct ListedJob {
  const FoundJob* job = nullptr;
  std::chrono::sys_seconds ended;
  std::string outcome;
  bool has_failed = false;
  bool is_other_work = false;
};

/// What --job takes.
std::string key_of(const FoundJob& job) { return job.id.value_or(std::string(base_name(job.name))); }

class JobPicker {
 public:
  /// Until a job is read, its age is that of its main log. Among those of one age, the higher id is the newer.
  JobPicker(const std::vector<FoundJob>& jobs, const JobReader& reader) : reader_(reader) {
    list_ = transformed(jobs, [](const FoundJob& job) { return ListedJob{&job, last_written(job.name)}; });
    std::ranges::reverse(list_);
    std::ranges::stable_sort(list_, std::greater(), &ListedJob::ended);
  }

  const FoundJob& pick() {
    const Options& options = reader_.options();
    read_more();
    if (options.job) {
      throw InputError(printable(fmt::format("there is no job {} among these {}:", *options.job, list_.size())) +
                       describe());
    }
    while (options.last_failed) {
      if (const auto failed = std::ranges::find_if(list_, &ListedJob::has_failed); failed != list_.end()) {
        return *failed->job;
      }
      if (!read_more()) {
        throw InputError(fmt::format("none of these {} jobs failed:", list_.size()) + describe());
      }
    }
    const auto is_pytorch = [](const ListedJob& listed) { return !listed.is_other_work; };
    if (std::ranges::count_if(list_, is_pytorch) == 1) {
      return *std::ranges::find_if(list_, is_pytorch)->job;
    }
    throw InputError(
        fmt::format("these files are of {} jobs, the newest first:", list_.size()) + describe() +
        "\nPick one with --job ID, or the newest that failed with --last. culprit history sums them all up.");
  }

 private:
  void read(ListedJob& listed) const {
    ReadMeter unused;
    const JobResult result = try_job(reader_, *listed.job, 1, unused);
    listed.ended = result.ended;
    listed.is_other_work = result.is_other_work || result.error.starts_with(nothing_in_period);
    if (!result.diagnosis) {
      listed.outcome = result.is_other_work ? "no PyTorch job" : result.error;
      return;
    }
    const Diagnosis& diagnosis = *result.diagnosis;
    listed.has_failed = std::ranges::any_of(diagnosis.attempts, is_incident);
    listed.outcome = diagnosis.failure == Failure::none ? "no failure" : spaced(to_string(diagnosis.failure));
    if (damage_that_may_hide_failure(diagnosis) != nullptr) {
      listed.outcome = "no failure in what could be read; a file is damaged";
    }
    listed.outcome += listed.has_failed ? ", " + spaced(to_string(diagnosis.cause)) : "";
  }

  bool read_more() {
    const std::size_t start = std::exchange(read_, std::min(list_.size(), read_ + jobs_read_at_once));
    parallel_for(read_ - start, threads_to_use(reader_.options()),
                 [&](std::size_t index) { read(list_[start + index]); });
    // Ties are broken by address, since the jobs are stored in the order of their ids.
    std::sort(
        list_.begin(), list_.begin() + static_cast<std::ptrdiff_t>(read_),
        [](const ListedJob& a, const ListedJob& b) { return std::tie(a.ended, a.job) > std::tie(b.ended, b.job); });
    return read_ > start;
  }

  std::string describe() const {
    constexpr std::size_t most_listed = 20;
    std::vector<std::string> labels;
    std::size_t width = 0;
    for (std::size_t index = 0; index < std::min(most_listed, list_.size()); ++index) {
      const FoundJob& job = *list_[index].job;
      labels.push_back(job.id ? fmt::format("{} ({})", *job.id, base_name(job.name)) : key_of(job));
      width = std::max(width, labels.back().size());
    }
    std::string text;
    for (std::size_t index = 0; index < labels.size(); ++index) {
      const LogTime ended = LogTime::from_utc(list_[index].ended + reader_.options().period.log_zone);
      text += "\n  " +
              printable(fmt::format("{:<{}}  {}  {}", labels[index], width, ended.to_string(), list_[index].outcome));
    }
    return text + (list_.size() > most_listed ? fmt::format("\n  and {} more", list_.size() - most_listed) : "");
  }

  const JobReader& reader_;
  std::vector<ListedJob> list_;
  std::size_t read_ = 0;
};

}  // namespace

std::vector<Job> read_one_job(const std::vector<std::filesystem::path>& paths, const JobReader& reader,
                              ReadMeter& meter) {
  const std::optional<std::string>& wanted = reader.options().job;
  const unsigned threads = threads_to_use(reader.options());
  std::vector<FoundJob> jobs = reader.find(paths, JobSearch::folders, threads);
  if (jobs.size() == 1) {
    try {
      return reader.read(jobs.front(), threads, meter);
    } catch (const SeveralJobsError&) {
      jobs = reader.find(paths, JobSearch::lines, threads);
      if (jobs.size() == 1) {
        throw;
      }
      meter.parts_read = 0;
    }
  }
  const auto named = std::ranges::find_if(
      jobs, [&](const FoundJob& job) { return wanted && (key_of(job) == *wanted || base_name(job.name) == *wanted); });
  if (named != jobs.end()) {
    return reader.read(*named, threads, meter);
  }
  // A Slurm array task also has a job id of its own, which only its lines state.
  for (const FoundJob& job : jobs) {
    if (wanted && contains(key_of(job), "_") && reader.states_id(job, *wanted)) {
      return reader.read(job, threads, meter);
    }
  }
  return reader.read(JobPicker(jobs, reader).pick(), threads, meter);
}

}  // namespace culprit
