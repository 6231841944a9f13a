#include "assemble/assemble.hpp"

#include <algorithm>
#include <map>

#include "assemble/identify/processes.hpp"
#include "assemble/identify/world.hpp"
#include "assemble/merge/coverage.hpp"
#include "assemble/merge/direct_exits.hpp"
#include "assemble/merge/given_hosts.hpp"
#include "assemble/merge/gloo_states.hpp"
#include "assemble/merge/hosts.hpp"
#include "assemble/merge/kernel_kills.hpp"
#include "assemble/merge/kernel_timeouts.hpp"
#include "assemble/merge/last_words.hpp"
#include "assemble/merge/operations.hpp"
#include "assemble/merge/remarks.hpp"
#include "assemble/merge/unknown_waits.hpp"
#include "assemble/merge/unmatched_transfers.hpp"
#include "assemble/select/attempts.hpp"
#include "assemble/select/copies.hpp"
#include "assemble/select/other_runs.hpp"
#include "assemble/select/selection.hpp"
#include "assemble/select/test_runs.hpp"
#include "timeline/extent.hpp"
#include "timeline/last_step.hpp"
#include "timeline/phases.hpp"
#include "timeline/table_dates.hpp"
#include "timeline/years.hpp"
#include "util/parallel.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

void list_lines(AttributedLog& log) {
  const Log& content = *log.content;
  log.hints = read_path_hints(log.name);
  log.lines.reserve(content.observations.size());
  for (const Observation& observation : content.observations) {
    log.lines.push_back({.observation = &observation,
                         .origin = &content.origins[observation.origin],
                         .group = observation.group ? &content.groups[*observation.group] : nullptr,
                         .observed_kind = observation.event.kind()});
    log.kinds_in_file.add(observation.event);
  }
  LabelKinds& labels = log.labels_in_file;
  labels.local_rank = log.hints.local.has_value();
  for (const Origin& origin : content.origins) {
    labels.local_rank = labels.local_rank || origin.local || origin.local_spelt_rank;
    labels.task = labels.task || origin.task;
    labels.host = labels.host || !origin.host.empty();
    labels.stream = labels.stream || !origin.stream.empty();
  }
  measure_extent(log);
}

AttemptLogs list_logs(const std::vector<FileFacts>& files, unsigned threads) {
  AttemptLogs logs;
  logs.reserve(files.size());
  for (FileId id = 0; id < files.size(); ++id) {
    if (const FileFacts& facts = files[id]; facts.log) {
      logs.push_back({.file = id,
                      .name = facts.name,
                      .content = &*facts.log,
                      .given_host = facts.host,
                      .is_whole = !facts.log->has_gaps});
    }
  }
  parallel_each(logs, threads, list_lines);
  return logs;
}

/// A restart overwrites a rank's dump, so a dump belongs to the last attempt in which its rank was told to write one.
std::vector<std::vector<DumpFile>> share_out(const std::vector<DumpFile>& dumps,
                                             const std::vector<AttemptLogs>& attempts) {
  std::map<Rank, std::size_t> last_alarm;
  std::optional<std::size_t> last_of_any;
  for (std::size_t attempt = 0; attempts.size() > 1 && attempt < attempts.size(); ++attempt) {
    for (const AttributedLog& log : attempts[attempt]) {
      for (const AttributedLine& line : log.lines) {
        if (line.rank && is_any<Timeout, DumpSignal>(line.kind())) {
          last_alarm[*line.rank] = attempt;
          last_of_any = attempt;
        }
      }
    }
  }
  std::vector<std::vector<DumpFile>> shares(attempts.size());
  for (const DumpFile& dump : dumps) {
    const auto own = last_alarm.find(dump.rank);
    shares[own != last_alarm.end() ? own->second : last_of_any.value_or(attempts.size() - 1)].push_back(dump);
  }
  return shares;
}

/// Lines that say nothing else still show who is in which group.
void add_memberships(const AttemptLogs& logs, GroupRegistry& groups, Job& job) {
  for (const AttributedLog& log : logs) {
    for (const AttributedLine& line : log.lines) {
      if (const auto* communicator = line.get<Communicator>()) {
        job.has_subgroups = job.has_subgroups || (communicator->size > 1 && communicator->size < job.size());
      }
      if (!line.rank || line.group == nullptr || !line.group->names_a_group()) {
        continue;
      }
      const GroupId id = groups.add_reference(*line.rank, *line.group);
      if (!line.group->description.empty() && !line.group->is_default()) {
        job.ranks[*line.rank].positions.emplace_back(id, line.group->rank);
        sort_unique(job.ranks[*line.rank].positions);
      }
      if (const auto* created = line.get<GroupCreated>()) {
        job.groups[id].size = std::max(job.groups[id].size, created->size);
      }
    }
  }
}

EventKinds find_kinds_reported(const Job& job) {
  EventKinds kinds;
  const auto add = [&](const Report& report) { kinds.add(report.event); };
  for (const RankRecord& rank : job.ranks) {
    std::ranges::for_each(rank.reports, add);
  }
  std::ranges::for_each(job.unattributed, add);
  return kinds;
}

void fill(Job& job, AttemptLogs logs, const Attribution& attribution, const std::vector<DumpFile>& dumps,
          const HostInput& hosts, const Options& options) {
  job.span = find_span(logs, options.written_at);
  mark_phases(logs, job, options.threads);
  const World world = find_world(logs, dumps, attribution, options);
  for (const FileId file : world.past_limit) {
    job.skipped.push_back({job.files[file], past_world_limit(world_size_limit(options))});
  }
  job.ranks.resize(world.size);
  job.world_size_stated = world.stated;
  job.ranks_assumed = attribution.ranks_assumed;
  job.log_count =
      static_cast<int>(std::ranges::count_if(logs, [](const AttributedLog& log) { return !log.lines.empty(); }));

  const ReportGroups prefixes = collect_reports(logs, job, options.threads);
  settle_kernel_timeouts(job);
  settle_unknown_waits(job);
  mark_error_logs(logs, build_nodes(logs, attribution, job, options.threads), job);
  job.world_size_stated = job.world_size_stated || world.settings.contains(job.size());
  record_direct_exits(logs, attribution, job);
  apply_given_hosts(logs, dumps, job);
  record_processes(logs, job, options.threads);
  record_last_words(logs, job);
  build_hosts(hosts, logs, job, options.threads);
  record_kernel_kills(job);
  record_remarks(logs, job);
  place_remarks(job);

  GroupRegistry groups(job);
  CallTable calls(job);
  for (const DumpFile& dump : dumps) {
    add_dump(dump, groups, calls, job);
  }
  settle_gloo_states(job);
  reopen_unmatched_transfers(job);
  add_memberships(logs, groups, job);
  logs.clear();  // What follows reuses their memory.
  add_logged_work(read_logged_work(prefixes, groups, job, options.threads), groups, calls, job);
  add_implied_operations(calls, job);
  groups.finish();
  job.kinds_reported = find_kinds_reported(job);
}

/// What every attempt shares.
Job describe_files(std::vector<FileFacts>& files) {
  Job job;
  for (FileFacts& facts : files) {
    if (!facts.context.empty()) {
      job.context[static_cast<FileId>(job.files.size())] =
          std::make_shared<const std::vector<NumberedLine>>(std::move(facts.context));
    }
    if (!facts.pieces.empty()) {
      job.pieces[static_cast<FileId>(job.files.size())] = facts.pieces;
    }
    job.files.push_back(facts.name);
    job.recorder_was_off = job.recorder_was_off || (facts.dump && facts.dump->is_blank());
    for (const std::string& problem : facts.problems) {
      job.skipped.push_back({facts.name, problem, is_damage(facts, problem)});
    }
  }
  return job;
}

}  // namespace

std::vector<Job> assemble(std::vector<FileFacts> files, const Options& options) {
  if (!std::ranges::is_sorted(files, {}, &FileFacts::name)) {
    std::ranges::stable_sort(files, {}, &FileFacts::name);
  }
  settle_years(files, options.threads);
  settle_day_order(files);
  select_period(files, options.period);
  if (std::ranges::none_of(files, tells_of_a_job)) {
    throw InputError(std::string(nothing_in_period));
  }
  const std::optional<std::string> id = select_job(files, options.job, options.threads);
  drop_copies(files, options.threads);
  Job common = describe_files(files);
  common.job_id = id;
  const HostInput hosts = take_host_input(files);
  AttemptLogs logs = list_logs(files, options.threads);
  std::vector<TestRun> tests = take_tests(logs);
  drop_unrelated_files(logs, files, common.skipped);
  drop_other_runs(logs, common.skipped);
  std::vector<AttemptLogs> attempts =
      tests.empty() ? split_attempts(std::move(logs), options.threads) : std::vector<AttemptLogs>();
  for (TestRun& test : tests) {
    attempts.push_back({std::move(test.log)});
  }
  std::vector<Attribution> attributions;
  attributions.reserve(attempts.size());
  for (AttemptLogs& attempt : attempts) {
    attributions.push_back(attribute_ranks(attempt, options.ranks_per_node, options.threads));
  }
  const std::vector<std::vector<DumpFile>> dumps =
      share_out(select_dumps(files, attempts, options, common.skipped), attempts);

  std::vector<Job> jobs(attempts.size(), common);
  for (std::size_t attempt = 0; attempt < attempts.size(); ++attempt) {
    jobs[attempt].test = tests.empty() ? std::nullopt : std::optional(tests[attempt].name);
    fill(jobs[attempt], std::move(attempts[attempt]), attributions[attempt], dumps[attempt], hosts, options);
  }
  // Freeing a large job's lines takes long enough to be worth the threads.
  parallel_each(files, options.threads, [](FileFacts& facts) { facts.log.reset(); });
  return jobs;
}

}  // namespace culprit
