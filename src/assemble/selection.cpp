#include "assemble/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "util/cursor.hpp"

namespace culprit {
namespace {

template <typename Keep>
void keep_observations(FileFacts& facts, Keep keep) {
  std::vector<Observation>& observations = facts.log->observations;
  std::vector<Observation> kept;
  for (std::size_t index = 0; index < observations.size(); ++index) {
    if (keep(index)) {
      kept.push_back(std::move(observations[index]));
    }
  }
  // A file that has nothing of this incident is not a log in which a rank was silent.
  if (kept.empty() && !observations.empty()) {
    facts.log.reset();
  } else {
    observations = std::move(kept);
  }
}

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

const std::string* id_in(const Event& event) {
  if (const auto* cancelled = std::get_if<Cancelled>(&event); cancelled != nullptr && !cancelled->job_id.empty()) {
    return &cancelled->job_id;
  }
  const auto* job = std::get_if<JobId>(&event);
  return job != nullptr ? &job->id : nullptr;
}

/// The job of each line; empty where the file does not say. An id at a job's start holds for what follows, any other
/// for what came before.
std::vector<std::string> ids_by_line(const FileFacts& facts) {
  const std::vector<Observation>& observations = facts.log->observations;
  std::vector<std::string> ids(observations.size());
  std::string current;
  std::size_t first_unclaimed = 0;
  for (std::size_t index = 0; index < observations.size(); ++index) {
    if (const std::string* id = id_in(observations[index].event)) {
      const auto* job = std::get_if<JobId>(&observations[index].event);
      if (job == nullptr || !job->at_start || current.empty()) {
        std::fill(ids.begin() + static_cast<std::ptrdiff_t>(first_unclaimed),
                  ids.begin() + static_cast<std::ptrdiff_t>(index), *id);
      }
      current = *id;
      first_unclaimed = index + 1;
    }
    ids[index] = current;
  }
  // An array task's file is named after another id than its lines state, so the name counts only where they state none.
  if (current.empty()) {
    std::ranges::fill(ids, id_in_name(facts.name));
  }
  return ids;
}

std::string list_jobs(const std::map<std::string, std::string>& files_by_id) {
  constexpr std::size_t most_listed = 8;
  std::string text;
  std::size_t listed = 0;
  for (const auto& [id, file] : files_by_id) {
    if (++listed > most_listed) {
      return text + ", ...";
    }
    text += fmt::format("{}{} ({})", text.empty() ? "" : ", ", id, file);
  }
  return printable(text);
}

bool says_something(const Observation& observation) { return !is_any<Seen, Progress, Launched>(observation.event); }

/// Equal for two lines only if they are copies. Two ranks can print the same text, so the origin is part of it.
auto identity_of(const Log& log, const Observation& observation) {
  return std::tie(observation.text, observation.time, log.origins[observation.origin]);
}

void drop_second_half(FileFacts& facts) {
  const Log& log = *facts.log;
  std::vector<const Observation*> lines;
  for (const Observation& observation : log.observations) {
    if (is_worker_error(observation.event) || is_any<WorkerSignalled, WorkerExit>(observation.event)) {
      lines.push_back(&observation);
    }
  }
  const std::size_t half = lines.size() / 2;
  if (half < 2 || lines.size() % 2 != 0) {
    return;
  }
  const std::uint64_t length = lines[half]->line - lines[0]->line;
  for (std::size_t i = 0; i < half; ++i) {
    if (lines[half + i]->line - lines[i]->line != length ||
        identity_of(log, *lines[i]) != identity_of(log, *lines[half + i])) {
      return;
    }
  }
  // The copy begins somewhere between the two halves' errors; a whole file is `length` lines long.
  const std::uint64_t end = std::max(length, lines[half - 1]->line);
  keep_observations(facts, [&](std::size_t index) { return log.observations[index].line <= end; });
}

/// Two ranks or nodes may write logs that are alike, so one that names no rank is a copy only under the same name.
std::size_t fingerprint(const FileFacts& facts) {
  const Log& log = *facts.log;
  std::size_t hash = 0;
  bool is_distinctive = false;
  for (const Observation& observation : log.observations) {
    if (says_something(observation)) {
      const Origin& origin = log.origins[observation.origin];
      const auto* exit = std::get_if<WorkerExit>(&observation.event);
      const std::size_t rank = origin.rank.value_or(exit != nullptr ? exit->rank.value_or(-1) : -1);
      is_distinctive = is_distinctive || origin.rank || observation.group || (exit != nullptr && exit->rank);
      hash = (hash * 1'000'003) ^ std::hash<std::string_view>()(observation.text) ^ (rank * 0x9E3779B97F4A7C15ULL) ^
             (observation.time ? observation.time->seconds_into_year() + 1 : 0);
    }
  }
  if (is_distinctive) {
    return hash;
  }
  for (const Observation& observation : log.observations) {
    hash = (hash * 1'000'003) ^ std::hash<std::string_view>()(observation.text) ^ observation.line;
  }
  const std::string_view name = base_name(facts.name);
  // A number in a folder's name may be all that tells two of them apart.
  std::string numbers;
  std::ranges::copy_if(facts.name, std::back_inserter(numbers), is_digit);
  return hash ^ std::hash<std::string>()(std::string(name) + numbers + facts.host);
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

void select_job(std::vector<FileFacts>& files, const std::optional<std::string>& job) {
  std::map<std::string, std::string> files_by_id;
  for (FileFacts& facts : files) {
    const auto states_id = [](const Observation& observation) { return id_in(observation.event) != nullptr; };
    if (!facts.log || (id_in_name(facts.name).empty() && std::ranges::none_of(facts.log->observations, states_id))) {
      continue;
    }
    const std::vector<std::string> ids = ids_by_line(facts);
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
    throw InputError(fmt::format("these logs are of {} jobs: {}. Pick one with --job ID.", files_by_id.size(),
                                 list_jobs(files_by_id)));
  }
}

void drop_copies(std::vector<FileFacts>& files) {
  std::set<std::size_t> seen;
  // Of two copies, the one that was not renamed has the shorter name, and the hints in its path.
  std::vector<FileFacts*> logs;
  for (FileFacts& facts : files) {
    if (facts.log) {
      logs.push_back(&facts);
    }
  }
  std::ranges::stable_sort(logs, {}, [](const FileFacts* facts) {
    return std::pair(!contains(facts->name, "attempt_"), facts->name.size());
  });
  for (FileFacts* facts : logs) {
    drop_second_half(*facts);
    // A worker that fails alike in each attempt writes the same file again, under another attempt's folder.
    if (!seen.insert(fingerprint(*facts)).second && !contains(facts->name, "attempt_")) {
      facts->log.reset();
    }
  }
}

}  // namespace culprit
