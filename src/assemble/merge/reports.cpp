#include "assemble/merge/reports.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "util/parallel.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

struct Placed {
  const AttributedLog* log = nullptr;
  const AttributedLine* line = nullptr;
};

bool is_reported(EventKind kind) {
  return !is_any<Seen, Identity, GroupCreated, Communicator, HostAddress, WorkerSignalled, WorkerExit, LauncherPresent,
                 Restart, WorkerStarted, JobId, TestMark>(kind);
}

bool is_repeated_timeout(const AttributedLine& line) {
  const auto* timeout = line.get<Timeout>();
  return timeout != nullptr && timeout->repeated;
}

/// Events that are read together must come from one file.
EventKind family_of(EventKind kind) {
  return is_alarm(kind) || is_any<FailedCallSite, WatchdogStuck>(kind) ? kind_of<Timeout> : kind;
}

/// Of each family of events, keeps those of the file that has the most; the rank's own file wins a tie.
void keep_one_file(std::vector<Placed>& lines) {
  if (std::ranges::all_of(lines, [&](const Placed& line) { return line.log == lines.front().log; })) {
    return;
  }
  std::map<std::pair<EventKind, const AttributedLog*>, int> counts;
  for (const Placed& line : lines) {
    ++counts[{family_of(line.line->kind()), line.log}];
  }
  std::map<EventKind, std::pair<int, const AttributedLog*>> best;
  for (const auto& [key, count] : counts) {
    const auto [family, log] = key;
    const int worth = (2 * count) + (log->owner && !log->name.ends_with(".json") ? 1 : 0);
    if (auto& holder = best[family]; worth > holder.first) {
      holder = {worth, log};
    }
  }
  std::erase_if(lines, [&](const Placed& line) {
    // Each file of stacks is a snapshot of a different moment, so all are kept.
    return best[family_of(line.line->kind())].second != line.log && !is_any<Stack>(line.line->kind());
  });
}

bool has_first_hand_timeout(const std::vector<Placed>& lines) {
  return std::ranges::any_of(
      lines, [](const Placed& line) { return is_any<Timeout>(line.line->kind()) && !is_repeated_timeout(*line.line); });
}

Report make_report(const AttributedLog& log, const AttributedLine& line) {
  Report report{line.event(), log.source(line)};
  if (line.ends_the_job) {
    report.event.edit<Raised>().fatal = true;
  }
  return report;
}

void note_local_rank(const AttributedLine& line, Job& job) {
  if (const auto* exit = line.get<WorkerExit>();
      exit != nullptr && exit->rank && exit->local && *exit->rank < job.size()) {
    job.ranks[*exit->rank].local = exit->local;
  } else if (line.rank && line.local && is_workers(line) && !job.ranks[*line.rank].local) {
    job.ranks[*line.rank].local = line.local;
  }
}

void note_host(const AttributedLog& log, const AttributedLine& line, Job& job) {
  const auto* identity = line.get<Identity>();
  if (identity == nullptr && !log.labels_in_file.host) {
    return;
  }
  const std::string_view host =
      identity != nullptr && !identity->host.empty() ? identity->host : line.origin->host.view();
  if (host.empty()) {
    return;
  }
  if (line.rank && job.ranks[*line.rank].host.empty()) {
    job.ranks[*line.rank].host = host;
  }
  if (const auto* address = line.get<HostAddress>()) {
    job.host_of_address.emplace_back(address->address, host);
  }
}

}  // namespace

ReportGroups collect_reports(const AttemptLogs& logs, Job& job, unsigned threads) {
  constexpr std::size_t usual_reports = 4;
  std::vector<std::vector<Placed>> by_rank(job.ranks.size());
  std::vector<Placed> unplaced;
  for (const AttributedLog& log : logs) {
    for (const AttributedLine& line : log.lines) {
      note_host(log, line, job);
      note_local_rank(line, job);
      if (line.rank && is_any<Seen>(line.kind()) && !line.observation->text.empty()) {
        if (auto& last = job.ranks[*line.rank].last_line; !last || is_later(line.observation->time, last->time)) {
          last = std::make_shared<Source>(log.source(line));
        }
      }
      if (is_reported(line.kind())) {
        const bool is_ranks =
            line.rank && !is_from_launcher(line.kind()) && !is_any<LauncherError, RasLine>(line.kind());
        std::vector<Placed>& placed = is_ranks ? by_rank[*line.rank] : unplaced;
        placed.reserve(usual_reports);
        placed.push_back({&log, &line});
      }
    }
  }
  sort_unique(job.host_of_address);

  ReportGroups groups(job.ranks.size());
  parallel_batches(job.ranks.size(), threads, [&](std::size_t rank) {
    const bool drops_repeats = has_first_hand_timeout(by_rank[rank]);
    keep_one_file(by_rank[rank]);
    std::erase_if(by_rank[rank], [&](const Placed& line) { return drops_repeats && is_repeated_timeout(*line.line); });
    job.ranks[rank].reports.reserve(by_rank[rank].size());
    groups[rank].reserve(by_rank[rank].size());
    for (const auto& [log, line] : std::exchange(by_rank[rank], {})) {
      job.ranks[rank].reports.push_back(make_report(*log, *line));
      groups[rank].push_back(line->group);
    }
  });
  if (job.find<Timeout>() != nullptr) {
    std::erase_if(unplaced, [](const Placed& line) { return is_repeated_timeout(*line.line); });
  }
  job.unattributed =
      parallel_transformed(unplaced, threads, [](const Placed& line) { return make_report(*line.log, *line.line); });
  return groups;
}

}  // namespace culprit
