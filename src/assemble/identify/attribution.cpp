#include "assemble/identify/attribution.hpp"

#include <set>
#include <tuple>
#include <utility>

#include "assemble/identify/claims.hpp"
#include "assemble/identify/positions.hpp"
#include "assemble/identify/processes.hpp"
#include "util/text.hpp"
#include "util/unanimous.hpp"

namespace culprit {
namespace {

/// The ranks that are global by construction: PyTorch's own label, and a rank within the default group.
void take_printed_ranks(AttributedLog& log) {
  const bool role_is_rank =
      log.labels_in_file.local_rank &&
      std::ranges::any_of(log.lines, [](const AttributedLine& line) { return line.origin->local_spelt_rank; });
  for (AttributedLine& line : log.lines) {
    const Origin& origin = *line.origin;
    line.local = origin.local ? origin.local : log.hints.local;
    if (role_is_rank && origin.rank && !origin.local) {
      line.local = static_cast<LocalRank>(*origin.rank);
    } else {
      line.rank = origin.rank;
    }
    if (const auto* created = line.get<GroupCreated>(); !line.rank && created != nullptr) {
      line.rank = created->rank;
    }
    if (!line.rank && line.group != nullptr && line.group->is_default()) {
      line.rank = index_of(line.group->rank);
    }
  }
}

/// What PyTorch 2.1 and older call the rank, which is a position in a group.
std::optional<Rank> old_work_rank(const AttributedLine& line) {
  const bool is_bare = line.group != nullptr && !line.group->names_a_group();
  return is_bare && is_any<Timeout, CommError, FailedWork>(line.kind()) ? std::optional(index_of(line.group->rank))
                                                                        : std::nullopt;
}

LeastSize find_least_size(const AttributedLog& log) {
  LeastSize size;
  for (const AttributedLine& line : log.lines) {
    const auto* communicator = line.get<Communicator>();
    const auto* command = line.get<LauncherPresent>();
    size.ranks =
        std::max({size.ranks, stated_size(line).value_or(0), communicator != nullptr ? communicator->size : 0});
    size.nodes = std::max(size.nodes, command != nullptr ? command->node_count.value_or(0) : 0);
  }
  return size;
}

struct NodeEvidence {
  Unanimous<Rank> printed;
  Unanimous<Rank> claimed;
  Unanimous<Rank> old_style;
  int workers = 0;
  bool is_folder = false;
};

std::map<NodeOutput, NodeEvidence> gather_node_evidence(const AttemptLogs& logs) {
  std::map<NodeOutput, NodeEvidence> nodes;
  for (const AttributedLog& log : logs) {
    if (log.hints.local) {
      NodeEvidence& node = nodes[node_output_of(log, nullptr)];
      node.is_folder = true;
      node.workers = std::max(node.workers, index_of(*log.hints.local) + 1);
    }
    for (const AttributedLine& line : log.lines) {
      if (const auto* exit = line.get<WorkerExit>(); exit != nullptr && exit->rank && exit->local) {
        nodes[node_output_of(log, &line)].printed.state(*exit->rank - index_of(*exit->local));
      }
      if (const auto* command = line.get<LauncherPresent>(); command != nullptr && command->first_rank) {
        nodes[node_output_of(log, &line)].printed.state(*command->first_rank);
      }
      if (!line.local) {
        continue;
      }
      NodeEvidence& node = nodes[node_output_of(log, &line)];
      const int local = index_of(*line.local);
      node.workers = std::max(node.workers, local + 1);
      if (line.rank) {
        node.printed.state(*line.rank - local);
      } else if (const auto claimed = line.claim) {
        node.claimed.state(*claimed - local);
      } else if (const auto old_style = old_work_rank(line)) {
        node.old_style.state(*old_style - local);
      }
    }
  }
  return nodes;
}

/// --log-dir folders and console files can show the same nodes, so the two are handled separately.
void find_first_ranks(const std::map<NodeOutput, NodeEvidence>& nodes, bool folders, Attribution& attribution) {
  std::map<NodeOutput, Rank>& first_ranks = attribution.first_ranks;
  std::map<Rank, int> uses;
  std::vector<std::pair<NodeOutput, std::optional<Rank>>> unsure;
  int workers = 1;
  for (const auto& [output, node] : nodes) {
    if (node.is_folder != folders || node.printed.disputed()) {
      continue;
    }
    workers = std::max(workers, node.workers);
    std::optional<Rank> first = node.printed.value();
    first = first ? first : node.claimed.value();
    first = first ? first : node.old_style.value();
    first = first >= 0 ? first : std::nullopt;
    if (first) {
      ++uses[*first];
    }
    if (first && node.printed.stated()) {
      first_ranks[output] = *first;
    } else {
      unsure.emplace_back(output, first);
    }
  }
  std::vector<NodeOutput> unplaced;
  for (const auto& [output, first] : unsure) {
    if (first && uses[*first] == 1 && *first % workers == 0) {
      first_ranks[output] = *first;
    } else {
      unplaced.push_back(output);
    }
  }
  // A single unidentified node takes the first free position, unless the job had more nodes than these.
  if (unplaced.size() == 1) {
    std::set<Rank> taken;
    for (const auto& [output, first] : first_ranks) {
      if (nodes.at(output).is_folder == folders) {
        taken.insert(first);
      }
    }
    Rank first = 0;
    while (taken.contains(first)) {
      first += workers;
    }
    const int nodes_here = static_cast<int>(taken.size()) + 1;
    if (attribution.least_size.nodes <= nodes_here && attribution.least_size.ranks < (nodes_here + 1) * workers) {
      first_ranks[unplaced.front()] = first;
      attribution.assumed_node = unplaced.front();
    }
  }
}

/// With --ranks-per-node, nodes that nothing else places come in the order of their labels or names.
void place_by_number(const AttemptLogs& logs, int ranks_per_node, std::map<NodeOutput, Rank>& first_ranks) {
  for (const bool folders : {true, false}) {
    std::set<std::pair<std::size_t, NodeOutput>> outputs;
    std::set<std::string_view> kinds;
    std::vector<const AttributedLog*> unlabelled;
    const auto add = [&](const NodeOutput& output) {
      outputs.emplace(std::get<0>(output).size() + std::get<2>(output).size(), output);
    };
    for (const AttributedLog& log : logs) {
      const std::size_t before = outputs.size();
      for (const AttributedLine& line : log.lines) {
        if (log.hints.local.has_value() == folders && (line.local || is_from_launcher(line.kind()))) {
          add(node_output_of(log, &line));
        }
      }
      if (outputs.size() > before) {
        kinds.insert(log.hints.kind);
      } else if (!folders && !log.hints.local) {
        unlabelled.push_back(&log);
      }
    }
    // A node whose launcher logged nothing still has its place in the order.
    for (const AttributedLog* log : unlabelled) {
      if (kinds.contains(log->hints.kind)) {
        add(node_output_of(*log, nullptr));
      }
    }
    std::int64_t first = 0;
    for (const auto& [length, output] : outputs) {
      if (const std::optional<Rank> rank = as_rank(first)) {
        first_ranks.try_emplace(output, *rank);
      }
      first += ranks_per_node;
    }
  }
}

void apply_local_ranks(AttemptLogs& logs, const Attribution& attribution) {
  const std::map<NodeOutput, Rank>& first_ranks = attribution.first_ranks;
  const auto global = [&](const NodeOutput& output, LocalRank local) -> std::optional<Rank> {
    const auto first = first_ranks.find(output);
    return first == first_ranks.end() ? std::nullopt : as_rank(first->second + index_of(local));
  };
  for (AttributedLog& log : logs) {
    if (log.hints.local) {
      log.owner = global(node_output_of(log, nullptr), *log.hints.local);
    }
  }
  for_each_worker_line(logs, [&](const AttributedLog& log, AttributedLine& line) {
    if (!line.rank && line.local) {
      const NodeOutput output = node_output_of(log, &line);
      line.offer_rank(global(output, *line.local),
                      output == attribution.assumed_node ? RankSource::assumption : RankSource::launcher);
    }
  });
}

/// Whether the line shows that a scheduler's task runs several ranks.
bool shows_task_is_a_node(const AttributedLine& line) {
  const Origin& origin = *line.origin;
  const bool by_launcher = is_any<WorkerSignalled, WorkerExit, WorkerStarted, LauncherPresent>(line.kind()) ||
                           (line.get<Cancelled>() != nullptr && line.get<Cancelled>()->by_launcher);
  const bool by_pool = origin.pid && origin.host.empty() && origin.claimed;
  return by_launcher || by_pool ||
         (origin.task && (line.local || line.rank.value_or(line.claim.value_or(*origin.task)) != *origin.task));
}

/// Whether one label covers several processes, or the labels are too few for the job.
bool tasks_are_too_few(AttemptLogs& logs, int least_ranks) {
  std::map<int, Unanimous<Pid>> tasks;
  for_each_worker_line(logs, [&](const AttributedLog&, const AttributedLine& line) {
    if (const Origin& origin = *line.origin; origin.task) {
      Unanimous<Pid>& pid = tasks[*origin.task];
      if (origin.pid && !origin.host.empty()) {
        pid.state(*origin.pid);
      }
    }
  });
  const auto count = static_cast<int>(tasks.size());
  const bool are_all_here = count > 1 && tasks.rbegin()->first == count - 1;
  return (are_all_here && 2 * count <= least_ranks) ||
         std::ranges::any_of(tasks, [](const auto& task) { return task.second.disputed(); });
}

/// A scheduler's task is a rank, unless each task is a launcher.
bool apply_task_labels(AttemptLogs& logs, int least_ranks) {
  if ((may_have_label(logs, &LabelKinds::task) && tasks_are_too_few(logs, least_ranks)) ||
      std::ranges::any_of(
          logs, [](const AttributedLog& log) { return std::ranges::any_of(log.lines, shows_task_is_a_node); })) {
    return false;
  }
  for (AttributedLog& log : logs) {
    if (!log.labels_in_file.task) {
      continue;
    }
    // An application may number its own lines "12: ", so the label must appear on a line that is clearly a rank's.
    const bool is_confirmed = std::ranges::any_of(log.lines, [](const AttributedLine& line) {
      return line.origin->task && (line.rank || line.is_worker_error() || line.origin->pid ||
                                   is_any<Stack>(line.kind()) || line.claim == line.origin->task);
    });
    const bool is_proved = std::ranges::any_of(
        log.lines, [](const AttributedLine& line) { return line.origin->task > 0 && (line.rank || line.claim); });
    for (AttributedLine& line : log.lines) {
      if (is_confirmed && is_workers(line)) {
        line.offer_rank(line.origin->task, is_proved ? RankSource::launcher : RankSource::assumption);
      }
    }
  }
  return true;
}

/// Offers each of the workers' lines the rank that `rank_of(line)` gives.
template <typename RankOf>
void offer_ranks(AttributedLog& log, RankSource source, RankOf rank_of) {
  for (AttributedLine& line : log.lines) {
    if (is_workers(line)) {
      line.offer_rank(rank_of(line), source);
    }
  }
}

Unanimous<Rank> speakers_of(const AttributedLog& log) {
  Unanimous<Rank> speakers;
  for (const AttributedLine& line : log.lines) {
    if (line.rank) {
      speakers.state(*line.rank);
    }
    if (speakers.disputed()) {
      break;
    }
  }
  return speakers;
}

/// Whether the application announces this rank and no other. Rank 0 does not count: it may do so in a shared file.
bool introduces_only(const AttributedLog& log, std::optional<Rank> rank) {
  Unanimous<Rank> introduced;
  for (const Observation& observation : log.content->observations) {
    const std::optional<Rank> claimed = log.content->origins[observation.origin].claimed;
    if (claimed && is_any<Identity>(observation.event)) {
      introduced.state(*claimed);
    }
  }
  return rank > 0 && introduced.value() == rank &&
         std::ranges::all_of(log.lines, [&](const AttributedLine& line) { return !line.claim || line.claim == rank; });
}

/// Files of one kind are per-rank files if none of them has two writers. Their names give the ranks if no file's
/// content contradicts its name and no two names give the same rank.
void find_owners(AttemptLogs& logs) {
  struct Kind {
    bool shared = false;
    bool names_mislead = false;
    int with_one_speaker = 0;
    std::set<Rank> named;
  };
  std::map<std::string_view, Kind> kinds;
  for (const AttributedLog& log : logs) {
    Kind& kind = kinds[log.hints.kind];
    const Unanimous<Rank> speakers = speakers_of(log);
    kind.shared = kind.shared || speakers.disputed() || log.has_kind(is_launcher_ending);
    kind.with_one_speaker += speakers.value() ? 1 : 0;
    if (log.hints.rank) {
      const bool is_repeat = !kind.named.insert(*log.hints.rank).second && speakers.value() != log.hints.rank;
      kind.names_mislead =
          kind.names_mislead || is_repeat || speakers.value().value_or(*log.hints.rank) != *log.hints.rank;
    }
  }
  for (AttributedLog& log : logs) {
    const Kind& kind = kinds[log.hints.kind];
    if (log.owner || kind.shared) {
      continue;
    }
    if (log.hints.rank && !kind.names_mislead) {
      log.owner = log.hints.rank;
    } else if (kind.with_one_speaker > 1 || introduces_only(log, speakers_of(log).value())) {
      log.owner = speakers_of(log).value();
    }
  }
  for (AttributedLog& log : logs) {
    if (log.owner) {
      offer_ranks(log, RankSource::file, [&](const AttributedLine&) { return log.owner; });
    }
  }
}

/// An application's "[rank 3]" is taken for a global rank, unless some file shows that it is a local one.
void apply_claims(AttemptLogs& logs, unsigned threads) {
  if (!any_line_of(logs, threads, [](const AttributedLine& line) { return line.claim && !line.rank; })) {
    return;
  }
  std::map<std::pair<std::string_view, Rank>, FileId> homes;
  bool claims_hold = true;
  for (const AttributedLog& log : logs) {
    std::set<Rank> claimed;
    Rank lowest = max_world_size;
    for (const AttributedLine& line : log.lines) {
      const auto* exit = line.get<WorkerExit>();
      if (exit != nullptr && exit->rank && exit->local) {
        lowest = std::min(lowest, *exit->rank - index_of(*exit->local));
      }
      if (const auto claim = line.claim; claim && !line.rank) {
        claimed.insert(*claim);
      }
    }
    for (const Rank claim : claimed) {
      const bool is_first_home = homes.try_emplace({log.hints.kind, claim}, log.file).second;
      claims_hold = claims_hold && (is_first_home || !log.has_kind(is_from_launcher));
    }
    // A node that vanished leaves no summary in a file that all nodes share, so only a file of one node can tell.
    const bool is_one_node = lowest < max_world_size && !claimed.empty() && *claimed.rbegin() < lowest;
    claims_hold = claims_hold && !is_one_node;
  }
  if (claims_hold) {
    parallel_each(logs, threads, [](AttributedLog& log) {
      offer_ranks(log, RankSource::application, [](const AttributedLine& line) { return line.claim; });
    });
  }
}

/// The highest number that a stuck collective of the default group can have, by the counters in the dump signals.
std::optional<std::int64_t> next_in_default_group(AttemptLogs& logs) {
  std::optional<std::int64_t> next;
  for_each_line_of<DumpSignal>(logs, [&](const AttributedLog&, const AttributedLine&, const DumpSignal& signal) {
    if (signal.counters) {
      next = std::max(next, std::optional(signal.counters->enqueued + 1));
    }
  });
  return next;
}

/// Before PyTorch 2.2 a timeout shows only the rank within its group. That is taken for the global one, unless two
/// timeouts claim the same number, as happens with several groups.
bool assume_group_ranks(AttemptLogs& logs, unsigned threads) {
  if (!any_line_of(logs, threads, [](const AttributedLine& line) { return !line.rank && old_work_rank(line); })) {
    return false;
  }
  std::map<Rank, std::tuple<FileId, LineText>> first_lines;
  bool unique = true;
  bool needed = false;
  bool any_placed = false;
  bool any_unplaced = false;
  const std::optional<std::int64_t> default_reach = next_in_default_group(logs);
  for_each_worker_line(logs, [&](const AttributedLog& log, const AttributedLine& line) {
    const std::optional<Rank> rank = old_work_rank(line);
    const auto* timeout = line.get<Timeout>();
    if (!rank || timeout == nullptr || timeout->unnamed) {
      return;
    }
    unique = unique && line.rank.value_or(*rank) == *rank && (!default_reach || timeout->work.seq <= default_reach);
    any_placed = any_placed || (line.rank && !timeout->repeated);
    any_unplaced = any_unplaced || !line.rank;
    needed = needed || (!line.rank && !timeout->repeated);
    if (!line.rank && !timeout->repeated) {
      const auto [first, is_new] = first_lines.try_emplace(*rank, log.file, line.observation->text);
      // The same line in another file is a copy.
      const auto& [file, text] = first->second;
      unique = unique && (is_new || (file != log.file && text == line.observation->text));
    }
  });
  // Every PyTorch version ends a timeout with an unlabelled copy, which matters only if no original has a rank.
  needed = needed || (any_unplaced && !any_placed);
  if (!unique || !needed) {
    return false;
  }
  for (AttributedLog& log : logs) {
    offer_ranks(log, RankSource::assumption, old_work_rank);
  }
  return true;
}

}  // namespace

NodeOutput node_output_of(const AttributedLog& log, const AttributedLine* line) {
  if (log.hints.local) {
    return {log.hints.run_folder, std::nullopt, ""};
  }
  return line != nullptr ? NodeOutput(log.name, line->origin->task, line->origin->stream)
                         : NodeOutput(log.name, std::nullopt, "");
}

Attribution attribute_ranks(AttemptLogs& logs, std::optional<int> ranks_per_node, unsigned threads) {
  Attribution attribution{.ranks_per_node = ranks_per_node};
  weigh_claims(logs, threads);
  parallel_each(logs, threads, take_printed_ranks);
  for (const LeastSize& size : parallel_transformed(logs, threads, find_least_size)) {
    attribution.least_size = {std::max(attribution.least_size.ranks, size.ranks),
                              std::max(attribution.least_size.nodes, size.nodes)};
  }
  const std::map<NodeOutput, NodeEvidence> nodes = gather_node_evidence(logs);
  for (const bool folders : {true, false}) {
    find_first_ranks(nodes, folders, attribution);
  }
  if (ranks_per_node) {
    place_by_number(logs, *ranks_per_node, attribution.first_ranks);
  }
  if (may_have_label(logs, &LabelKinds::local_rank)) {
    apply_local_ranks(logs, attribution);
  }
  attribution.tasks_are_ranks = apply_task_labels(logs, attribution.least_size.ranks);
  attribution.communicator_world = apply_processes(logs);
  find_owners(logs);
  apply_claims(logs, threads);
  apply_pids(logs, threads);
  apply_group_positions(logs, attribution.least_size.ranks, threads);
  attribution.ranks_assumed = assume_group_ranks(logs, threads);
  return attribution;
}

}  // namespace culprit
