#include "assemble/reports.hpp"

#include <map>

#include "util/ranges.hpp"

namespace culprit {
namespace {

struct Placed {
  const LogView* log = nullptr;
  const Sighting* sighting = nullptr;
};

bool is_reported(const Event& event) {
  return !is_any<Seen, Identity, GroupCreated, Communicator, HostAddress, WorkerSignalled, WorkerExit, LauncherPresent,
                 Restart, WorkerStarted, JobId, TestMark>(event);
}

bool is_repeated_timeout(const Sighting& sighting) {
  const auto* timeout = sighting.get<Timeout>();
  return timeout != nullptr && timeout->repeated;
}

/// Events that are read together must come from one file.
std::size_t family_of(const Event& event) {
  const bool is_error = is_alarm(event) || is_any<FailedCallSite, WatchdogStuck>(event);
  return is_error ? Event(Timeout{}).index() : event.index();
}

/// Of each family of events, keeps those of the file that has the most; the rank's own file wins a tie.
void keep_one_file(std::vector<Placed>& lines) {
  std::map<std::pair<std::size_t, const LogView*>, int> counts;
  bool has_first_hand_timeout = false;
  for (const Placed& line : lines) {
    ++counts[{family_of(line.sighting->event()), line.log}];
    has_first_hand_timeout =
        has_first_hand_timeout || (is_any<Timeout>(line.sighting->event()) && !is_repeated_timeout(*line.sighting));
  }
  std::map<std::size_t, std::pair<int, const LogView*>> best;
  for (const auto& [key, count] : counts) {
    const auto [family, log] = key;
    const int worth = (2 * count) + (log->owner && !log->name.ends_with(".json") ? 1 : 0);
    if (auto& holder = best[family]; worth > holder.first) {
      holder = {worth, log};
    }
  }
  std::erase_if(lines, [&](const Placed& line) {
    return best[family_of(line.sighting->event())].second != line.log ||
           (has_first_hand_timeout && is_repeated_timeout(*line.sighting));
  });
}

void note_host(const Sighting& sighting, Job& job) {
  const auto* identity = sighting.get<Identity>();
  const std::string& host = identity != nullptr && !identity->host.empty() ? identity->host : sighting.origin->host;
  if (host.empty()) {
    return;
  }
  if (sighting.rank && job.ranks[*sighting.rank].host.empty()) {
    job.ranks[*sighting.rank].host = host;
  }
  if (const auto* address = sighting.get<HostAddress>()) {
    job.host_of_address.emplace_back(address->address, host);
  }
}

}  // namespace

ReportGroups collect_reports(const AttemptLogs& logs, Job& job) {
  std::vector<std::vector<Placed>> by_rank(job.ranks.size());
  std::vector<Placed> unplaced;
  for (const LogView& log : logs) {
    for (const Sighting& sighting : log.sightings) {
      note_host(sighting, job);
      if (sighting.rank && is_any<Seen>(sighting.event()) && !sighting.observation->text.empty()) {
        std::optional<Source>& last = job.ranks[*sighting.rank].last_line;
        last = !last || is_later(sighting.observation->time, last->time) ? log.source(sighting) : last;
      }
      if (is_reported(sighting.event())) {
        const bool is_ranks = sighting.rank && !is_from_launcher(sighting.event());
        (is_ranks ? by_rank[*sighting.rank] : unplaced).push_back({&log, &sighting});
      }
    }
  }
  sort_unique(job.host_of_address);

  ReportGroups groups(job.ranks.size());
  for (Rank rank = 0; rank < job.size(); ++rank) {
    keep_one_file(by_rank[rank]);
    job.ranks[rank].reports.reserve(by_rank[rank].size());
    for (const auto& [log, sighting] : by_rank[rank]) {
      job.ranks[rank].reports.push_back({sighting->event(), log->source(*sighting)});
      groups[rank].push_back(sighting->group);
    }
  }
  const bool timeouts_are_placed = job.find<Timeout>() != nullptr;
  for (const auto& [log, sighting] : unplaced) {
    if (!timeouts_are_placed || !is_repeated_timeout(*sighting)) {
      job.unattributed.push_back({sighting->event(), log->source(*sighting)});
    }
  }
  return groups;
}

}  // namespace culprit
