#include "pipeline/job_reader.hpp"

#include <malloc.h>

#include <algorithm>
#include <set>

#include "assemble/assemble.hpp"
#include "diagnosis/attempts.hpp"
#include "jobs/job_names.hpp"
#include "pipeline/gather.hpp"
#include "pipeline/no_job.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

namespace fs = std::filesystem;

/// The indexes count `all.files` first, and then `all.skipped`.
Discovery subset_of(const Discovery& all, const std::vector<std::size_t>& indexes) {
  Discovery some;
  for (const std::size_t index : indexes) {
    if (index < all.files.size()) {
      some.files.push_back(all.files[index]);
    } else {
      some.skipped.push_back(all.skipped[index - all.files.size()]);
    }
  }
  std::ranges::sort(some.files, {}, &InputFile::name);
  return some;
}

bool lies_at(std::string_view name, const std::string& path) {
  return name.starts_with(path) &&
         (name.size() == path.size() || path.ends_with('/') || name[path.size()] == '/' || is_digit(name[path.size()]));
}

/// If a given path holds no job with an id, moves its files out of the id-less jobs and the loose files, into every
/// job.
void share_given_paths(const std::vector<fs::path>& paths, const std::vector<std::string>& names, JobSplit& split) {
  std::set<std::size_t> strays(split.loose.begin(), split.loose.end());
  for (const JobFiles& job : split.jobs) {
    if (!job.id) {
      strays.insert(job.files.begin(), job.files.end());
    }
  }
  std::set<std::size_t> shared;
  for (const fs::path& path : strays.empty() ? std::vector<fs::path>() : paths) {
    std::set<std::size_t> under;
    for (std::size_t file = 0; file < names.size(); ++file) {
      if (lies_at(names[file], path.native())) {
        under.insert(file);
      }
    }
    if (std::ranges::includes(strays, under)) {
      shared.merge(under);
    }
  }
  const auto is_shared = [&](std::size_t file) { return shared.contains(file); };
  std::erase_if(split.loose, is_shared);
  for (JobFiles& job : split.jobs) {
    std::erase_if(job.files, is_shared);
  }
  std::erase_if(split.jobs, [](const JobFiles& job) { return job.files.empty(); });
  for (JobFiles& job : split.jobs) {
    job.files.insert(job.files.end(), shared.begin(), shared.end());
  }
}

/// The members of an archive or a digest are known only once it has been read.
JobSplit find_jobs_among(const std::vector<FileFacts>& files) {
  const FileProbe probe{[&](std::size_t file, Writers& writers) { writers.add(files[file]); }};
  return find_jobs(transformed(files, &FileFacts::name), JobSearch::names, probe);
}

/// Returns whether `wanted` picked a job among an archive's members.
bool pick_among_members(std::vector<FileFacts>& files, const std::optional<std::string>& wanted) {
  JobSplit split = find_jobs_among(files);
  std::erase_if(split.jobs, [&](const JobFiles& job) {
    return !job.id || std::ranges::none_of(job.files, [&](std::size_t file) { return tells_of_a_job(files[file]); });
  });
  if (split.jobs.size() < 2) {
    return false;
  }
  const auto picked = std::ranges::find(split.jobs, wanted, &JobFiles::id);
  if (!wanted) {
    throw InputError(printable(fmt::format(
        "an archive holds {} jobs, such as {} ({}). Pick one with --job ID, or unpack it.", split.jobs.size(),
        split.jobs.back().id.value_or(""), files[split.jobs.back().files.front()].name)));
  }
  if (picked == split.jobs.end()) {
    return false;
  }
  const auto take = [&](const std::vector<std::size_t>& indexes) {
    return transformed(indexes, [&](std::size_t file) { return std::move(files[file]); });
  };
  const LooseFiles loose(take(split.loose));
  files = take(picked->files);
  loose.add_to(files);
  return true;
}

/// The files' facts were allocated by the reading threads, and glibc would not reuse that memory for this one.
void release_freed_memory([[maybe_unused]] const Job& job) {
#ifdef __GLIBC__
  constexpr int worth_releasing = 20'000;
  if (job.size() > worth_releasing) {
    malloc_trim(0);
  }
#endif
}

/// Refuses to report no failure if a log was truncated while it was read: a failure would be in the part that was lost.
void refuse_health_of_shrunken_log(const Diagnosis& diagnosis) {
  const auto shrunken = std::ranges::find(diagnosis.skipped, shrank_while_read, &Skipped::reason);
  if (diagnosis.failure == Failure::none && shrunken != diagnosis.skipped.end()) {
    throw InputError(
        printable(fmt::format("{} {}, so its end is lost and nothing says how the job ended; if it was rotated, run "
                              "again with the older file",
                              shrunken->file, shrunken->reason)));
  }
}

}  // namespace

JobReader::JobReader(const Options& options)
    : options_(options), catalog_(load_catalog(options)), placements_(load_host_map(options)) {
  const std::string missing = options.missing_nodes ? read_setting(*options.missing_nodes) : "";
  for (const std::string_view node : split(missing, " \t\r\n")) {
    missing_nodes_.emplace_back(node);
  }
}

std::vector<FileFacts> JobReader::read_quietly(Discovery files, unsigned threads) const {
  Options quiet = options_;
  quiet.threads = threads;
  quiet.log = nullptr;
  quiet.host_map.reset();
  ReadMeter meter;
  return read_inputs(std::move(files), catalog_, {}, quiet, meter);
}

std::vector<FoundJob> JobReader::find(const std::vector<fs::path>& paths, JobSearch search, unsigned threads) const {
  Discovery all = list_inputs(paths, options_);
  // A pipe can be read only once.
  std::vector<std::string> names = transformed(all.files, [&](const InputFile& file) {
    return is_given_pipe(file.path) || !is_selected(file.name, options_) ? "" : file.name;
  });
  append(names, transformed(all.skipped, &Skipped::file));
  const auto read_writers = [&](std::size_t file, Writers& writers) {
    for (const FileFacts& facts : read_quietly(subset_of(all, {file}), 1)) {
      writers.add(facts);
    }
  };
  const bool is_one_folder =
      paths.size() == 1 && !all.files.empty() && all.files.front().name != all.files.front().path;
  JobSplit split = find_jobs(names, search == JobSearch::folders && !is_one_folder ? JobSearch::names : search,
                             {read_writers, threads});
  if (split.jobs.size() == 1) {
    return {{paths.empty() ? "" : paths.front().string(), split.jobs.front().id, std::move(all), paths}};
  }
  if (paths.size() > 1) {
    share_given_paths(paths, names, split);
  }
  std::erase_if(split.loose, [&](std::size_t file) { return names[file].empty(); });
  const auto loose = std::make_shared<const LooseFiles>(read_quietly(subset_of(all, split.loose), threads));
  return transformed(split.jobs, [&](const JobFiles& job) {
    const std::string& name = job.folder.empty() ? names[job.files.front()] : job.folder;
    const fs::path path = is_one_folder ? paths.front() / name : fs::path(name);
    return FoundJob{.name = path.string(),
                    .id = job.id,
                    .files = subset_of(all, job.files),
                    .paths = {paths.size() == 1 ? paths.front() : path},
                    .is_one_of_several = true,
                    .shares_a_log = job.shares_a_log,
                    .loose = loose};
  });
}

std::vector<Job> JobReader::read(const FoundJob& job, unsigned threads, ReadMeter& meter) const {
  Options options = options_;
  options.threads = threads;
  if (job.is_one_of_several || (job.id && job.id == options.job)) {
    options.job = job.shares_a_log ? job.id : std::nullopt;
  }
  std::vector<FileFacts> files = read_inputs(job.files, catalog_, placements_, options, meter);
  std::optional<std::string> id = job.id;
  if (std::ranges::any_of(job.files.files, is_archive_name, &InputFile::name) &&
      pick_among_members(files, options.job)) {
    id = std::exchange(options.job, std::nullopt);
  }
  if (!id && !std::ranges::equal(files, job.files.files, {}, &FileFacts::name, &InputFile::name)) {
    const JobSplit members = find_jobs_among(files);
    id = members.jobs.size() == 1 ? members.jobs.front().id : std::nullopt;
  }
  if (job.loose) {
    job.loose->add_to(files);
  }
  if (std::ranges::none_of(files, tells_of_a_job)) {
    throw NoJobError(job.is_one_of_several ? std::vector<fs::path>{job.name} : job.paths, files);
  }
  if (!options.written_at) {
    options.written_at =
        meter.last_written > 0 ? std::chrono::sys_seconds(std::chrono::seconds(meter.last_written)) : last_written("-");
  }
  std::vector<Job> attempts = assemble(std::move(files), options);
  release_freed_memory(attempts.front());
  for (Job& attempt : attempts) {
    // A Slurm array task is known by the array's id and its index, whatever id its lines state.
    const bool name_wins = id && !options.job && (!attempt.job_id || job.is_one_of_several || contains(*id, "_"));
    attempt.job_id = name_wins ? id : attempt.job_id;
  }
  return attempts;
}

bool JobReader::states_id(const FoundJob& job, const std::string& id) const {
  Writers writers;
  for (const FileFacts& facts : read_quietly(job.files, threads_to_use(options_))) {
    writers.add(facts);
  }
  return writers.job_ids.contains(id);
}

Diagnosis JobReader::diagnose(const std::vector<Job>& attempts, unsigned threads) const {
  Diagnosis diagnosis = diagnose_attempts(attempts, options_.attempt, threads);
  refuse_health_of_shrunken_log(diagnosis);
  diagnosis.coverage.missing_nodes = missing_nodes_;
  return diagnosis;
}

}  // namespace culprit
