#include "assemble/world.hpp"

#include <map>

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

  void see(std::optional<Rank> rank) { highest = std::max(highest, rank.value_or(-1)); }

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
        ++by_pytorch[created->size];
      }
    } else if (const auto* identity = sighting.get<Identity>(); identity != nullptr && identity->world_size) {
      ++by_application[*identity->world_size];
    } else if (const auto* setup = sighting.get<SetupTimeout>();
               setup != nullptr && setup->world_size && sighting.rank) {
      // Without a rank it may be the launcher's, whose store counts nodes.
      ++by_application[*setup->world_size];
    }
  }
};

}  // namespace

World find_world(AttemptLogs& logs, const std::vector<DumpFile>& dumps, const Attribution& attribution) {
  Statements statements;
  for (const DumpFile& file : dumps) {
    statements.see(file.rank);
    for (const DumpGroup& group : file.dump->groups) {
      statements.see(group.members ? group.members->highest() : std::nullopt);
    }
    if (const std::optional<int> size = stated_world_size(*file.dump)) {
      ++statements.by_pytorch[*size];
    }
  }
  const int highest_in_dumps = statements.highest;
  for (const LogView& log : logs) {
    for (const Sighting& sighting : log.sightings) {
      statements.read(sighting);
    }
    statements.see(log.owner);
  }
  std::optional<int> size = winner(statements.by_pytorch, highest_in_dumps + 1);
  if (!size && attribution.communicator_world > statements.highest) {
    size = attribution.communicator_world;
  }
  size = size ? size : winner(statements.by_application, statements.highest + 1);
  if (!size) {
    return {.size = statements.highest + 1};
  }
  for (LogView& log : logs) {
    log.owner = log.owner < size ? log.owner : std::nullopt;
    for (Sighting& sighting : log.sightings) {
      sighting.rank = sighting.rank < size ? sighting.rank : std::nullopt;
    }
  }
  return {.size = *size, .stated = true};
}

}  // namespace culprit
