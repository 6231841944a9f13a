#include "assemble/identify/positions.hpp"

#include <map>

namespace culprit {
namespace {

struct Position {
  std::string_view group;  ///< Empty where the line does not name it.
  int index = 0;
};

std::optional<Position> position_of(const AttributedLine& line) {
  if (const auto* wait = line.get<KernelTimeout>(); wait != nullptr && wait->self) {
    return Position{"", index_of(*wait->self)};
  }
  const auto* timeout = line.get<Timeout>();
  const auto* error = line.get<CommError>();
  const bool names_no_work = (timeout != nullptr && timeout->unnamed && timeout->absentees.empty()) ||
                             (error != nullptr && !error->work && !error->reached_barrier_as);
  return names_no_work && line.group != nullptr ? std::optional(Position{line.group->name, index_of(line.group->rank)})
                                                : std::nullopt;
}

struct GroupEvidence {
  int least_size = 0;
  bool is_contradicted = false;
};

}  // namespace

void apply_group_positions(AttemptLogs& logs, int least_ranks, unsigned threads) {
  if (!any_line_of(logs, threads, [](const AttributedLine& line) { return !line.rank && position_of(line); })) {
    return;
  }
  std::map<std::string_view, GroupEvidence> groups;
  for (const AttributedLog& log : logs) {
    for (const AttributedLine& line : log.lines) {
      const auto* exit = line.get<WorkerExit>();
      least_ranks = std::max(least_ranks, (exit != nullptr ? exit->rank : line.rank).value_or(-1) + 1);
      if (const std::optional<Position> position = position_of(line)) {
        GroupEvidence& group = groups[position->group];
        const auto* wait = line.get<KernelTimeout>();
        const int awaited = wait != nullptr && wait->awaited ? index_of(*wait->awaited) : 0;
        group.least_size = std::max({group.least_size, position->index + 1, awaited + 1});
        group.is_contradicted = group.is_contradicted || line.rank.value_or(position->index) != position->index;
      }
    }
  }
  if (least_ranks == 0) {
    return;
  }
  for_each_worker_line(logs, [&](const AttributedLog&, AttributedLine& line) {
    if (const std::optional<Position> position = position_of(line)) {
      const GroupEvidence& group = groups[position->group];
      if (!group.is_contradicted && 2 * group.least_size > least_ranks) {
        line.offer_rank(position->index, RankSource::assumption);
      }
    }
  });
}

}  // namespace culprit
