#include "assemble/world.hpp"

#include <map>
#include <utility>

#include "util/format.hpp"

namespace culprit {
namespace {

using Votes = std::map<int, int>;

std::optional<int> winner(const Votes& votes, int at_least) {
  std::optional<int> best;
  int most = 0;
  for (const auto& [size, count] : votes) {
    if (size >= at_least && count > most) {
      best = size;
      most = count;
    }
  }
  return best;
}

struct Statements {
  Votes by_pytorch;
  Votes by_application;
  int highest = -1;

  int limit = 0;
  bool tasks_are_ranks = false;
  bool past_limit = false;

  void see(std::optional<Rank> rank) {
    past_limit = past_limit || rank >= limit;
    highest = rank < limit ? std::max(highest, rank.value_or(-1)) : highest;
  }

  void vote(Votes& votes, int size) {
    past_limit = past_limit || size > limit;
    if (size <= limit) {
      ++votes[size];
    }
  }

  void read(const Sighting& sighting) {
    see(sighting.rank);
    if (const auto* exit = sighting.get<WorkerExit>()) {
      see(exit->rank);
    } else if (const auto* signal = sighting.get<DumpSignal>()) {
      see(signal->sender);
    } else if (const auto* desync = sighting.get<DesyncLine>(); desync != nullptr && !desync->ranks.empty()) {
      see(index_of(std::ranges::max(desync->ranks)));
    } else if (const auto* created = sighting.get<GroupCreated>()) {
      see(created->size - 1);
      if (sighting.group != nullptr && sighting.group->is_default()) {
        vote(by_pytorch, created->size);
      }
    } else if (const auto* identity = sighting.get<Identity>(); identity != nullptr && identity->world_size) {
      vote(by_application, *identity->world_size);
    } else if (const auto* setup = sighting.get<SetupTimeout>()) {
      see(setup->awaited);
      // Without a rank it may be the launcher's, whose store counts nodes.
      if (setup->world_size && sighting.rank) {
        vote(by_application, *setup->world_size);
      }
    } else if (const auto* task = sighting.get<TaskExit>(); task != nullptr && tasks_are_ranks) {
      see(task->tasks.highest());
    } else if (const auto* timeout = sighting.get<Timeout>(); timeout != nullptr && !timeout->absentees.empty()) {
      see(index_of(std::ranges::max(timeout->absentees)));
    }
  }
};

}  // namespace

World find_world(AttemptLogs& logs, const std::vector<DumpFile>& dumps, const Attribution& attribution,
                 const Options& options) {
  World world;
  Statements statements{.limit = world_size_limit(options), .tasks_are_ranks = attribution.tasks_are_ranks};
  for (const DumpFile& file : dumps) {
    statements.see(highest_rank_in(file));
    if (const std::optional<int> size = stated_world_size(*file.dump)) {
      statements.vote(statements.by_pytorch, *size);
    }
  }
  const int highest_in_dumps = statements.highest;
  for (const LogView& log : logs) {
    for (const Sighting& sighting : log.sightings) {
      statements.read(sighting);
    }
    statements.see(log.owner);
    if (std::exchange(statements.past_limit, false)) {
      world.past_limit.push_back(log.file);
    }
  }
  if (options.world_size && (*options.world_size <= statements.highest || *options.world_size > statements.limit)) {
    throw InputError(*options.world_size > statements.limit
                         ? "--world-size is past the limit; --limit world-size=N raises that"
                         : fmt::format("--world-size {} is too small: the files tell of rank {}", *options.world_size,
                                       statements.highest));
  }
  std::optional<int> size =
      options.world_size ? options.world_size : winner(statements.by_pytorch, highest_in_dumps + 1);
  if (!size && attribution.communicator_world > statements.highest &&
      attribution.communicator_world <= statements.limit) {
    size = attribution.communicator_world;
  }
  size = size ? size : winner(statements.by_application, statements.highest + 1);
  world.stated = size.has_value();
  world.size = size.value_or(statements.highest + 1);
  for (LogView& log : logs) {
    log.owner = log.owner < world.size ? log.owner : std::nullopt;
    for (Sighting& sighting : log.sightings) {
      sighting.rank = sighting.rank < world.size ? sighting.rank : std::nullopt;
    }
  }
  return world;
}

}  // namespace culprit
