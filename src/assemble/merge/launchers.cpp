#include "assemble/merge/launchers.hpp"

#include <map>
#include <set>
#include <utility>

#include "model/exit_code.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

using Notice = WorkerExit::Notice;

// Lightning names one worker and does not say how many it had. Up to this many are taken for one node.
constexpr int most_on_one_node = 8;

/// The launchers that write to one file under one scheduler label.
struct Output {
  std::map<std::optional<Pid>, Launcher> by_pid;
  std::map<Rank, std::vector<LauncherLine>> summaries;  ///< By the node's first rank.
  std::optional<Rank> lowest_speaker;
  std::optional<Rank> highest_speaker;
  std::set<Rank> announced;  ///< The ranks that printed their own identity at start-up.
};

std::map<NodeOutput, Output> sort_lines(const AttributedLog& log) {
  std::map<NodeOutput, Output> outputs;
  const bool may_mix_nodes = log.labels_in_file.task || log.labels_in_file.stream;
  for (const AttributedLine& line : log.lines) {
    Output& output = may_mix_nodes || outputs.empty() ? outputs[node_output_of(log, &line)] : outputs.begin()->second;
    const LauncherLine place{&log, &line};
    const auto* exit = line.get<WorkerExit>();
    if (exit != nullptr && exit->rank && exit->local) {
      if (*exit->rank >= index_of(*exit->local)) {
        output.summaries[*exit->rank - index_of(*exit->local)].push_back(place);
      }
    } else if (exit != nullptr) {
      output.by_pid[line.origin->pid].failures.push_back(place);
    } else if (is_any<WorkerSignalled>(line.kind())) {
      output.by_pid[line.origin->pid].signals.push_back(place);
    } else if (line.rank && !is_from_launcher(line.kind())) {
      output.lowest_speaker = std::min(output.lowest_speaker.value_or(*line.rank), *line.rank);
      output.highest_speaker = std::max(output.highest_speaker, line.rank);
      if (is_any<Identity>(line.kind())) {
        output.announced.insert(*line.rank);
      }
    }
  }
  return outputs;
}

int count_workers(const Launcher& launcher) {
  std::set<Pid> pids;
  int highest = 0;
  bool without_pid = false;
  for (const LauncherLine& line : launcher.signals) {
    pids.insert(line.signal().pid);
  }
  for (const auto* lines : {&launcher.failures, &launcher.summary}) {
    for (const LauncherLine& line : *lines) {
      if (line.exit().pid) {
        pids.insert(*line.exit().pid);
      }
      without_pid = without_pid || (!line.exit().pid && !line.exit().by_torchrun);
      highest = std::max(highest, index_of(line.exit().local.value_or(LocalRank{})) + 1);
    }
  }
  return std::max(highest, static_cast<int>(pids.size()) + (without_pid ? 1 : 0));
}

/// A summary has no prefix of its own; the pid that failed first ties it to its launcher.
std::vector<Launcher> join_summaries(Output& output, const AttributedLog& log) {
  std::map<std::pair<std::optional<Pid>, std::optional<LocalRank>>, std::vector<Rank>> listed;
  for (const auto& [first_rank, lines] : output.summaries) {
    for (const LauncherLine& line : lines) {
      listed[{line.exit().pid, line.exit().local}].push_back(first_rank);
    }
  }
  // mp.spawn signals its workers through the logger, which gives its pid, and then raises, which does not.
  if (const auto bare = output.by_pid.find(std::nullopt);
      output.by_pid.size() == 2 && bare != output.by_pid.end() && bare->second.signals.empty()) {
    append(output.by_pid.rbegin()->second.failures, bare->second.failures);
    output.by_pid.erase(bare);
  }
  std::vector<Launcher> launchers;
  const bool is_alone = output.by_pid.size() == 1 && output.summaries.size() == 1;
  for (auto& [pid, launcher] : output.by_pid) {
    if (launcher.failures.size() > 1 && launcher.failures.front().exit().by_torchrun) {
      continue;
    }
    if (is_alone) {
      launcher.first_rank = output.summaries.begin()->first;
    } else if (!launcher.failures.empty()) {
      const WorkerExit& failure = launcher.failures.front().exit();
      const std::vector<Rank>& nodes = listed[{failure.pid, failure.local}];
      launcher.first_rank = nodes.size() == 1 ? std::optional(nodes.front()) : std::nullopt;
    }
    if (launcher.first_rank) {
      launcher.summary = std::exchange(output.summaries[*launcher.first_rank], {});
    }
    launchers.push_back(std::move(launcher));
  }
  for (auto& [first_rank, lines] : output.summaries) {
    if (!lines.empty()) {
      launchers.push_back({.first_rank = first_rank, .summary = std::move(lines)});
    }
  }
  for (Launcher& launcher : launchers) {
    launcher.log = &log;
    launcher.workers = count_workers(launcher);
  }
  return launchers;
}

/// If the ranks that announce themselves form an aligned block without rank 0, that block is the launcher's node.
void place_by_announcements(Launcher& launcher, const Output& output) {
  const auto count = static_cast<int>(output.announced.size());
  const Rank first = count > 1 ? *output.announced.begin() : 0;
  if (!launcher.first_rank && first > 0 && first % count == 0 && *output.announced.rbegin() == first + count - 1 &&
      output.lowest_speaker == first && launcher.workers <= count) {
    launcher.first_rank = first;
    launcher.workers = count;
  }
}

/// If a launcher is the only one in its output, it runs the ranks that write there.
void place_by_speakers(Launcher& launcher, const Output& output) {
  if (!output.lowest_speaker || !output.highest_speaker) {
    return;
  }
  if (!launcher.first_rank && launcher.workers > 0) {
    const bool counts_workers =
        launcher.failures.empty() || !launcher.signals.empty() || launcher.failures.front().exit().by_torchrun;
    if (!counts_workers) {
      launcher.first_rank =
          output.lowest_speaker == 0 && output.highest_speaker < most_on_one_node ? std::optional(0) : std::nullopt;
      return;
    }
    const Rank first = *output.lowest_speaker / launcher.workers * launcher.workers;
    launcher.first_rank = *output.highest_speaker < first + launcher.workers ? std::optional(first) : std::nullopt;
  }
  // Twice as many ranks as workers would mean that another node writes to the same file.
  if (launcher.first_rank && *output.highest_speaker + 1 < *launcher.first_rank + (2 * launcher.workers) &&
      *output.lowest_speaker >= *launcher.first_rank) {
    launcher.workers = std::max(launcher.workers, *output.highest_speaker + 1 - *launcher.first_rank);
  }
}

/// Whether another node's output lies beside this one.
bool has_sibling(const AttributedLog& log, const AttemptLogs& logs) {
  return std::ranges::any_of(logs, [&](const AttributedLog& other) {
    return &other != &log && other.hints.kind == log.hints.kind && !other.owner && !other.lines.empty();
  });
}

Exit exit_from(const LauncherLine& line) {
  return {.code = line.exit().code, .root_cause = line.exit().notice == Notice::root_cause, .source = line.source()};
}

bool was_alive_at_the_end(const RankRecord& rank) {
  return std::ranges::any_of(rank.reports, [](const Report& report) { return is_worker_error(report.event); });
}

/// Before PyTorch 2.10 the summary omits the workers that the launcher stopped, and it always omits those that exited
/// with 0. Signals are sent in local-rank order, so the unlisted workers can be matched to them in order.
void place_unlisted(const Launcher& launcher, const Node& node, Job& job, std::map<Pid, Rank>& ranks) {
  std::vector<Pid> pids;
  for (const LauncherLine& line : launcher.signals) {
    if (!line.signal().forced && !ranks.contains(line.signal().pid) &&
        std::ranges::find(pids, line.signal().pid) == pids.end()) {
      pids.push_back(line.signal().pid);
    }
  }
  const std::vector<Rank> unlisted = filtered(node.ranks, [&](Rank rank) { return !job.ranks[rank].exit; });
  std::vector<Rank> signalled = unlisted;
  if (pids.size() < unlisted.size()) {
    signalled = filtered(unlisted, [&](Rank rank) { return was_alive_at_the_end(job.ranks[rank]); });
  }
  if (pids.size() != signalled.size()) {
    return;
  }
  for (std::size_t i = 0; i < pids.size(); ++i) {
    ranks[pids[i]] = signalled[i];
  }
  const bool has_whole_summary =
      !launcher.failures.empty() &&
      std::ranges::any_of(launcher.summary, [](const auto& line) { return line.exit().notice == Notice::root_cause; });
  for (const Rank rank : unlisted) {
    if (has_whole_summary && !std::ranges::binary_search(signalled, rank)) {
      job.ranks[rank].exit = Exit{.kind = Exit::Kind::clean, .code = 0, .source = launcher.failures.front().source()};
    }
  }
}

std::vector<Launcher> launchers_in(const AttributedLog& log, const Attribution& attribution) {
  std::vector<Launcher> all;
  if (!log.has_kind(is_launcher_ending)) {
    return all;
  }
  for (auto& [key, output] : sort_lines(log)) {
    std::vector<Launcher> launchers = join_summaries(output, log);
    if (launchers.size() == 1) {
      Launcher& launcher = launchers.front();
      place_by_announcements(launcher, output);
      if (const auto known = launcher.first_rank ? attribution.first_ranks.end() : attribution.first_ranks.find(key);
          known != attribution.first_ranks.end()) {
        launcher.first_rank = known->second;
      }
      place_by_speakers(launcher, output);
    }
    std::ranges::move(launchers, std::back_inserter(all));
  }
  return all;
}

}  // namespace

std::vector<Launcher> find_launchers(const AttemptLogs& logs, const Attribution& attribution, int known_ranks,
                                     unsigned threads) {
  std::vector<Launcher> all;
  for (std::vector<Launcher>& launchers :
       parallel_transformed(logs, threads, [&](const AttributedLog& log) { return launchers_in(log, attribution); })) {
    std::ranges::move(launchers, std::back_inserter(all));
  }
  if (all.size() == 1 && !all.front().first_rank && attribution.least_size.nodes <= 1 &&
      !has_sibling(*all.front().log, logs) &&
      (all.front().workers >= known_ranks ||
       (!all.front().failures.empty() && !all.front().failures.front().exit().by_torchrun &&
        known_ranks <= most_on_one_node))) {
    all.front().first_rank = 0;
  }
  return all;
}

void record_exits(const Launcher& launcher, const Node& node, Job& job) {
  std::map<Pid, Rank> ranks;
  const auto record = [&](const LauncherLine& line) -> Exit* {
    const auto local = static_cast<std::size_t>(index_of(line.exit().local.value_or(LocalRank{max_world_size})));
    if (local >= node.ranks.size()) {
      return nullptr;
    }
    if (line.exit().pid) {
      ranks[*line.exit().pid] = node.ranks[local];
    }
    std::optional<Exit>& exit = job.ranks[node.ranks[local]].exit;
    const bool root_cause = exit && exit->root_cause;
    exit = exit_from(line);
    exit->root_cause = exit->root_cause || root_cause;
    return &*exit;
  };
  for (const LauncherLine& line : launcher.summary) {
    if (Exit* exit = record(line)) {
      exit->first_on_node = exit->root_cause && launcher.failures.empty();
      exit->kind =
          signal_of(exit->code) == SIGTERM && !exit->first_on_node ? Exit::Kind::signalled : Exit::Kind::by_itself;
    }
  }
  for (const LauncherLine& line : launcher.failures) {
    if (Exit* exit = record(line)) {
      exit->first_on_node = true;
    }
  }
  place_unlisted(launcher, node, job, ranks);
  for (const auto& [pid, rank] : ranks) {
    job.ranks[rank].pid = pid;
  }
  for (const LauncherLine& line : launcher.signals) {
    const auto rank = ranks.find(line.signal().pid);
    if (rank == ranks.end()) {
      continue;
    }
    std::optional<Exit>& known = job.ranks[rank->second].exit;
    Exit& exit = known ? *known : known.emplace();
    if (!exit.first_on_node) {
      exit.kind = line.signal().forced ? Exit::Kind::forced : Exit::Kind::signalled;
      exit.source = line.source();
    }
  }
}

}  // namespace culprit
