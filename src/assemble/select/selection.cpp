#include "assemble/select/selection.hpp"

#include <algorithm>
#include <map>

#include "util/cursor.hpp"
#include "util/format.hpp"
#include "util/parallel.hpp"

namespace culprit {
namespace {

/// Each line's own time, else that of the dated line before it, else that of the first.
std::vector<std::optional<LogTime>> fill_times(const std::vector<Observation>& observations) {
  const auto dated = std::ranges::find_if(observations, [](const Observation& line) { return line.time.has_value(); });
  std::optional<LogTime> time = dated == observations.end() ? std::nullopt : dated->time;
  std::vector<std::optional<LogTime>> times;
  times.reserve(observations.size());
  for (const Observation& observation : observations) {
    time = observation.time ? observation.time : time;
    times.push_back(time);
  }
  return times;
}

std::string id_in_name(std::string_view name) {
  Cursor at(base_name(name));
  return std::string(at.skip("slurm-") ? at.digits() : "");
}

/// "slurm-4711_2" for both of that task's files.
std::string_view stem_of(std::string_view name) { return name.substr(0, name.rfind('.')); }

/// The job id of each line; empty where the file does not say. An id printed at a job's start applies to the lines
/// after it, and any other id to the lines before it.
std::vector<std::string> ids_by_line(const FileFacts& facts, const std::string& otherwise) {
  const std::vector<Observation>& observations = facts.log->observations;
  std::vector<std::string> ids(observations.size());
  std::string current;
  std::size_t first_unclaimed = 0;
  for (std::size_t index = 0; index < observations.size(); ++index) {
    if (const std::string* id = job_id_in(observations[index].event)) {
      const auto* job = observations[index].event.get<JobId>();
      if (job == nullptr || !job->at_start || current.empty()) {
        std::fill(ids.begin() + static_cast<std::ptrdiff_t>(first_unclaimed),
                  ids.begin() + static_cast<std::ptrdiff_t>(index), *id);
      }
      current = *id;
      first_unclaimed = index + 1;
    }
    ids[index] = current;
  }
  if (current.empty()) {
    std::ranges::fill(ids, otherwise);
  }
  return ids;
}

/// A Slurm array task's file names hold a different id than its lines do, so the name is used only if neither of its
/// files states an id.
std::map<std::string_view, std::string> ids_by_stem(const std::vector<FileFacts>& files) {
  std::map<std::string_view, std::string> ids;
  for (const FileFacts& facts : files) {
    if (const std::string named = id_in_name(facts.name); facts.log && !named.empty()) {
      std::string& id = ids.try_emplace(stem_of(facts.name), named).first->second;
      for (const Observation& observation : facts.log->observations) {
        const std::string* stated = job_id_in(observation.event);
        id = stated != nullptr ? *stated : id;
      }
    }
  }
  return ids;
}

std::string list_jobs(const std::map<std::string, std::string>& files_by_id) {
  constexpr std::size_t most_listed = 8;
  std::vector<std::string> jobs;
  for (const auto& [id, file] : files_by_id) {
    if (jobs.size() <= most_listed) {
      jobs.push_back(jobs.size() < most_listed ? fmt::format("{} ({})", id, file) : "...");
    }
  }
  return printable(join(jobs, ", "));
}

}  // namespace

void select_period(std::vector<FileFacts>& files, const Period& period) {
  if (!period.since && !period.until) {
    return;
  }
  const auto as_stamp = [&](std::optional<std::chrono::sys_seconds> time) {
    return time ? std::optional(LogTime::from_utc(*time + period.log_zone)) : std::nullopt;
  };
  const std::optional<LogTime> since = as_stamp(period.since);
  const std::optional<LogTime> until = as_stamp(period.until);
  for (FileFacts& facts : files) {
    if (facts.log) {
      const std::vector<std::optional<LogTime>> times = fill_times(facts.log->observations);
      keep_observations(
          facts, [&](std::size_t index) { return !is_later(since, times[index]) && !is_later(times[index], until); });
    }
    if (facts.dump && facts.dump->traits.newest) {
      // A stuck job's last entry is a whole timeout older than its failure.
      const DumpTraits& traits = facts.dump->traits;
      const EpochTime written_by = *traits.newest + traits.timeout.value_or(std::chrono::minutes(30));
      if ((period.since && written_by < *period.since) || (period.until && *traits.newest > *period.until)) {
        facts.dump.reset();
      }
    }
  }
}

std::optional<std::string> select_job(std::vector<FileFacts>& files, const std::optional<std::string>& job,
                                      unsigned threads) {
  std::map<std::string_view, std::string> by_stem = ids_by_stem(files);
  std::map<std::string, std::string> files_by_id;
  const auto log_with_job_id = [](FileFacts& facts) {
    const auto states_id = [](const Observation& observation) { return job_id_in(observation.event) != nullptr; };
    return facts.log && (!id_in_name(facts.name).empty() || std::ranges::any_of(facts.log->observations, states_id))
               ? &facts
               : nullptr;
  };
  for (FileFacts* const file : parallel_transformed(files, threads, log_with_job_id)) {
    if (file == nullptr) {
      continue;
    }
    FileFacts& facts = *file;
    const std::vector<std::string> ids = ids_by_line(facts, by_stem[stem_of(facts.name)]);
    for (std::size_t index = 0; index < ids.size(); ++index) {
      if (!is_any<Seen, JobId>(facts.log->observations[index].event)) {
        files_by_id.try_emplace(ids[index], facts.name);
      }
    }
    if (job) {
      keep_observations(facts, [&](std::size_t index) { return ids[index] == *job; });
    }
  }
  if (job && !files_by_id.contains(*job)) {
    throw InputError(fmt::format("no log states job {}; {}", printable(*job),
                                 files_by_id.empty() ? "none states any job" : "they state " + list_jobs(files_by_id)));
  }
  if (!job && files_by_id.size() > 1) {
    throw SeveralJobsError(fmt::format("these logs are of {} jobs: {}. Pick one with --job ID.", files_by_id.size(),
                                       list_jobs(files_by_id)));
  }
  return job || files_by_id.empty() ? job : files_by_id.begin()->first;
}

}  // namespace culprit
