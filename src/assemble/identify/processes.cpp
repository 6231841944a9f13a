#include "assemble/identify/processes.hpp"

#include <map>
#include <unordered_map>
#include <utility>

#include "util/unanimous.hpp"

namespace culprit {
namespace {

using Process = std::pair<std::string_view, Pid>;

std::optional<Process> process_of(const AttributedLine& line) {
  const Origin& origin = *line.origin;
  return origin.pid && !origin.host.empty() ? std::optional(Process(origin.host, *origin.pid)) : std::nullopt;
}

std::optional<Pid> pid_named_by(const AttributedLine& line) {
  if (const auto* exit = line.get<ProcessExit>()) {
    return exit->pid;
  }
  const auto* ras = line.get<RasLine>();
  return ras != nullptr ? ras->pid : std::nullopt;
}

/// The workers' pids by local rank, if there was one launcher and the job has no more ranks than it started.
std::map<LocalRank, Pid> find_sole_launchers_workers(const AttemptLogs& logs) {
  if (std::ranges::count_if(logs, [](const AttributedLog& log) { return log.has_kind(is_any<WorkerStarted>); }) != 1) {
    return {};
  }
  std::map<LocalRank, Pid> started;
  int known_ranks = 0;
  for (const AttributedLog& log : logs) {
    for (const AttributedLine& line : log.lines) {
      const auto* start = line.get<WorkerStarted>();
      if (start != nullptr &&
          (!start->local || started.try_emplace(*start->local, start->pid).first->second != start->pid)) {
        return {};
      }
      const auto* identity = line.get<Identity>();
      known_ranks = std::max(
          {known_ranks, line.rank.value_or(0) + 1, identity != nullptr ? identity->world_size.value_or(0) : 0});
    }
  }
  return std::cmp_less_equal(known_ranks, started.size()) ? started : std::map<LocalRank, Pid>();
}

std::vector<std::pair<Pid, Rank>> list_pids(const AttributedLog& log) {
  std::vector<std::pair<Pid, Rank>> pids;
  for (const AttributedLine& line : log.lines) {
    if (const auto* exit = line.get<WorkerExit>(); exit != nullptr && exit->pid && exit->rank) {
      pids.emplace_back(*exit->pid, *exit->rank);
    } else if (line.rank && is_workers(line) && !is_any<RasLine>(line.kind())) {
      const auto* identity = line.get<Identity>();
      if (const std::optional<Pid> pid = identity != nullptr && identity->pid ? identity->pid : line.origin->pid) {
        pids.emplace_back(*pid, *line.rank);
      }
    }
  }
  return pids;
}

template <typename Visitor>
void for_each_pid(const AttemptLogs& logs, unsigned threads, Visitor visit) {
  for (const auto& pids : parallel_transformed(logs, threads, list_pids)) {
    for (const auto& [pid, rank] : pids) {
      visit(pid, rank);
    }
  }
  for (const auto& [local, pid] : find_sole_launchers_workers(logs)) {
    visit(pid, index_of(local));
  }
}

}  // namespace

std::optional<int> apply_processes(AttemptLogs& logs) {
  if (!may_have_label(logs, &LabelKinds::host)) {
    return std::nullopt;
  }
  std::map<Process, Rank> ranks;
  int largest = 0;
  int needed = 0;
  for (const AttributedLog& log : logs) {
    for (const AttributedLine& line : log.lines) {
      const auto* exit = line.get<WorkerExit>();
      if (exit != nullptr && exit->rank && exit->pid) {
        ranks[{std::string_view(exit->host).substr(0, exit->host.find('.')), *exit->pid}] = *exit->rank;
        needed = std::max(needed, *exit->rank + 1);
      } else if (const auto process = process_of(line); process && line.rank) {
        ranks[*process] = *line.rank;
      }
      needed = std::max(needed, line.rank.value_or(0) + 1);
      if (const auto* communicator = line.get<Communicator>()) {
        largest = std::max(largest, communicator->size);
      }
    }
  }
  std::map<Rank, Process> members;
  bool spans_world = largest >= needed;
  for_each_line_of<Communicator>(
      logs, [&](const AttributedLog&, const AttributedLine& line, const Communicator& communicator) {
        const std::optional<Process> process = process_of(line);
        if (communicator.size == largest && process) {
          const Rank rank = index_of(communicator.rank);
          const auto known = ranks.find(*process);
          spans_world = spans_world && members.try_emplace(rank, *process).first->second == *process &&
                        (known == ranks.end() || known->second == rank);
        }
      });
  if (spans_world) {
    for (const auto& [rank, process] : members) {
      ranks.emplace(process, rank);
    }
  }
  for_each_worker_line(logs, [&](const AttributedLog&, AttributedLine& line) {
    const std::optional<Process> process = line.rank ? std::nullopt : process_of(line);
    if (const auto known = process ? ranks.find(*process) : ranks.end(); known != ranks.end()) {
      line.rank = known->second;
    }
  });
  return spans_world && !members.empty() ? std::optional(largest) : std::nullopt;
}

void apply_pids(AttemptLogs& logs, unsigned threads) {
  std::unordered_map<Pid, Unanimous<Rank>> ranks;
  for_each_pid(logs, threads, [&](Pid pid, Rank rank) { ranks[pid].state(rank); });
  // Containers repeat pids, and Ray gives an address with each.
  std::map<Process, Unanimous<Rank>> by_address;
  if (may_have_label(logs, &LabelKinds::stream) || may_have_kind(logs, is_any<ProcessExit>)) {
    for_each_line_of<Identity>(logs, [&](const AttributedLog&, const AttributedLine& line, const Identity& identity) {
      if (identity.pid && line.rank) {
        by_address[{identity.host, *identity.pid}].state(*line.rank);
      }
    });
  }
  parallel_each(logs, threads, [&](AttributedLog& log) {
    for (AttributedLine& line : log.lines) {
      const std::optional<Pid> named = pid_named_by(line);
      const std::optional<Pid> pid = named || line.rank || !is_workers(line) ? named : line.origin->pid;
      if (!pid) {
        continue;
      }
      const auto* exit = line.get<ProcessExit>();
      const std::string_view address = exit != nullptr ? exit->host : line.origin->stream.view();
      if (const auto placed = !address.empty() ? by_address.find({address, *pid}) : by_address.end();
          placed != by_address.end()) {
        line.rank = placed->second.value();
      } else if (const auto known = ranks.find(*pid); known != ranks.end()) {
        line.rank = known->second.value();
      } else if (named) {
        line.rank.reset();
      }
    }
  });
}

void record_processes(const AttemptLogs& logs, Job& job, unsigned threads) {
  std::vector<Unanimous<Pid>> pids(job.ranks.size());
  for_each_pid(logs, threads, [&](Pid pid, Rank rank) {
    if (rank < job.size()) {
      pids[rank].state(pid);
    }
  });
  // A process that drives several GPUs has none of its own.
  std::vector<Unanimous<std::pair<BusId, std::optional<int>>>> gpus(job.ranks.size());
  for_each_line_of<Communicator>(
      logs, [&](const AttributedLog&, const AttributedLine& line, const Communicator& communicator) {
        if (communicator.gpu && line.rank) {
          gpus[*line.rank].state({*communicator.gpu, communicator.gpu_index});
        }
      });
  for (Rank rank = 0; rank < job.size(); ++rank) {
    RankRecord& record = job.ranks[rank];
    if (pids[rank].value() && !record.pid) {
      record.pid = pids[rank].value();
    }
    if (const auto gpu = gpus[rank].value()) {
      std::tie(record.gpu, record.gpu_index) = *gpu;
    }
  }
}

}  // namespace culprit
