#include <algorithm>
#include <map>

#include "culprit/history.hpp"
#include "history/cost_summary.hpp"
#include "history/duplicates.hpp"
#include "history/judge.hpp"
#include "history/run_time.hpp"
#include "history/saved_report.hpp"
#include "input/archive.hpp"
#include "input/file.hpp"
#include "input/file_kind.hpp"
#include "pipeline/many_jobs.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

namespace fs = std::filesystem;
using Nodes = std::map<std::string, std::string>;

std::optional<Diagnosis> read_if_report(Stream& stream, const Nodes& nodes, const fs::path& path) {
  constexpr std::size_t largest = std::size_t{1} << 30U;
  if (classify("", stream.peek(head_size)) != FileKind::json_report) {
    return std::nullopt;
  }
  std::string buffer;
  const std::optional<std::string_view> text = stream.read_rest(buffer, largest);
  if (!text) {
    throw InputError("is too large to be a report");
  }
  return read_saved_report(*text, nodes, last_written(path));
}

std::optional<Diagnosis> read_saved(const fs::path& path, const Limits& limits, const Nodes& nodes) {
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) {
    return std::nullopt;
  }
  File file(path);
  Stream stream = file.stream();
  ExpansionGuard guard(limits.expansion);
  Stream counted = guard.count_input(stream);
  if (is_compressed(counted.peek(head_size)) && classify("", counted.peek(head_size)) != FileKind::digest) {
    Stream unpacked = decompress(counted, guard).stream;
    return read_if_report(unpacked, nodes, path);
  }
  return read_if_report(counted, nodes, path);
}

/// All that is kept of a job while the others are read.
struct JobRecord {
  JobOrder order;
  std::chrono::sys_seconds ended;
  std::string name;
  std::optional<std::string> id;
  std::vector<Attempt> runs;  ///< Those in the period.
  std::optional<Skipped> problem;
  Scheduler scheduler = Scheduler::unknown;
  bool is_saved_report = false;
};

bool lies_in(const Period& period, std::chrono::sys_seconds time) {
  return time >= period.since.value_or(time) && time <= period.until.value_or(time);
}

JobRecord make_record(const JobOrder& order, const FoundJob& job, JobResult& result, const Period& period) {
  JobRecord record{.order = order, .ended = result.ended, .name = job.name, .is_saved_report = result.is_saved_report};
  if (!result.diagnosis) {
    // Most of a cluster's jobs may not be PyTorch jobs. Giving them all one reason lets the report group them.
    const bool is_other_work = result.has_sound_log && job.is_one_of_several;
    if (lies_in(period, result.ended)) {
      record.problem = {printable(job.name), is_other_work ? "shows no PyTorch job" : printable(result.error),
                        !is_other_work};
    }
    return record;
  }
  const std::vector<Skipped>& skipped = result.diagnosis->skipped;
  if (const auto damaged = std::ranges::find_if(skipped, &Skipped::damaged);
      damaged != skipped.end() && std::ranges::none_of(result.diagnosis->attempts, is_incident) &&
      lies_in(period, result.ended)) {
    record.problem = {printable(job.name), printable("shows no failure, but has a file that " + damaged->reason), true};
    return record;
  }
  record.id = result.diagnosis->job_id;
  record.scheduler = result.diagnosis->scheduler;
  record.runs = std::move(result.diagnosis->attempts);
  std::erase_if(record.runs, [&](const Attempt& run) {
    return !lies_in(period, time_of(run, period.log_zone).value_or(result.ended));
  });
  return record;
}

/// Assumes that the paths were given oldest first, unless some path holds several jobs.
void sort_oldest_first(std::vector<JobRecord>& records) {
  std::ranges::sort(records, {}, &JobRecord::order);
  if (std::ranges::any_of(records, [](const JobRecord& record) { return record.order.second > 0; })) {
    std::ranges::stable_sort(records, {}, &JobRecord::ended);
  }
}

History sum_up(std::vector<JobRecord> records, const Period& period) {
  std::vector<Incident> incidents;
  std::vector<Skipped> skipped;
  SeenIncidents seen;
  CostAdder costs(period.log_zone);
  Scheduler scheduler = Scheduler::unknown;
  int read = 0;
  int outside = 0;
  for (JobRecord& record : records) {
    if (record.problem) {
      skipped.push_back(std::move(*record.problem));
      continue;
    }
    ++(record.runs.empty() ? outside : read);
    scheduler = record.scheduler == Scheduler::unknown ? scheduler : record.scheduler;
    for (Attempt& run : std::exchange(record.runs, {})) {
      Incident incident{record.name, std::move(run), record.id};
      const bool has_failed = is_incident(incident.attempt);
      if (const auto first = has_failed ? seen.find_or_add(incident, record.is_saved_report) : std::nullopt) {
        skipped.push_back({record.name, "tells of the same incident as " + *first});
        continue;
      }
      costs.add(incident.attempt, read);
      if (has_failed) {
        incidents.push_back(std::move(incident));
      }
    }
  }
  if (read == 0 && outside == 0) {
    throw InputError(skipped.empty() ? "no job was given"
                                     : printable(fmt::format("no job could be read; {}: {}", skipped.front().file,
                                                             skipped.front().reason)));
  }
  History history = judge_incidents(std::move(incidents), scheduler).history;
  history.summary = read == 0 ? "No job was read that ran in this period." : history.summary;
  history.jobs = read;
  history.jobs_outside_period = outside;
  history.skipped = std::move(skipped);
  history.cost = costs.finish();
  return history;
}

}  // namespace

History read_history(const std::vector<fs::path>& jobs, const Options& options) {
  // Read whole logs: cutting one at the edge of the period would change its verdict and its cost.
  Options whole_logs = options;
  whole_logs.period = {.log_zone = options.period.log_zone};
  const JobReader reader(whole_logs);
  Nodes nodes;
  for (const Placement& placement : reader.placements()) {
    nodes[std::string(without_domain(placement.host))] = placement.node;
  }
  std::vector<JobRecord> records;
  for_each_job(
      jobs, reader,
      [&](const JobOrder& order, const FoundJob& job, JobResult& result) {
        // A path that could not be read has no time, so it is reported whatever the period.
        records.push_back(
            make_record(order, job, result, result.diagnosis || job.is_one_of_several ? options.period : Period()));
      },
      [&](const fs::path& path) { return read_saved(path, options.limits, nodes); });
  sort_oldest_first(records);
  return sum_up(std::move(records), options.period);
}

}  // namespace culprit
