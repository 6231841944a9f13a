#include "assemble/identify/world.hpp"

#include <map>
#include <utility>

#include "assemble/identify/claims.hpp"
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
  Votes by_settings;  ///< A list of settings may be that of another job, or of a part of this one.
  int highest = -1;

  int limit = 0;
  bool tasks_are_ranks = false;
  bool past_limit = false;
  std::map<std::optional<Rank>, const Work*> sized_work;
  std::vector<const AttributedLine*> counters_without_work;  ///< Their timeout may be in an earlier log.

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

  void add(const Statements& more) {
    for (const auto votes : {&Statements::by_pytorch, &Statements::by_application, &Statements::by_settings}) {
      for (const auto& [size, count] : more.*votes) {
        (this->*votes)[size] += count;
      }
    }
    highest = std::max(highest, more.highest);
    for (const AttributedLine* counters : more.counters_without_work) {
      match_with_work(*counters);
    }
    for (const auto& [rank, work] : more.sized_work) {
      sized_work.insert_or_assign(sized_work.end(), rank, work);
    }
  }

  void read(const AttributedLine& line) {
    see(line.rank);
    if (const auto* exit = line.get<WorkerExit>()) {
      see(exit->rank);
    } else if (const auto* process = line.get<ProcessExit>()) {
      see(process->rank);
    } else if (const auto* signal = line.get<DumpSignal>()) {
      see(signal->sender);
    } else if (const auto* desync = line.get<DesyncLine>(); desync != nullptr && !desync->ranks.empty()) {
      see(index_of(std::ranges::max(desync->ranks)));
    } else if (const auto* created = line.get<GroupCreated>()) {
      see(created->size - 1);
      if (line.group != nullptr && line.group->is_default()) {
        vote(by_pytorch, created->size);
      }
    } else if (const auto* identity = line.get<Identity>(); identity != nullptr && identity->world_size) {
      if (stated_size(line)) {
        vote(by_application, *identity->world_size);
      } else {
        ++by_settings[*identity->world_size];
      }
    } else if (const auto* setup = line.get<SetupTimeout>()) {
      see(setup->awaited);
      // A line without a rank may be the launcher's, whose rendezvous store counts nodes.
      if (setup->world_size && line.rank) {
        vote(by_application, *setup->world_size);
      }
    } else if (const auto* task = line.get<TaskExit>(); task != nullptr && tasks_are_ranks) {
      see(task->tasks.highest());
    } else if (is_any<Timeout, FailedWork>(line.kind())) {
      read_failed_work(line);
    }
  }

  /// A timeout can show the size of its group. Only the line of counters that follows it says which group that is.
  void read_failed_work(const AttributedLine& line) {
    const auto* timeout = line.get<Timeout>();
    if (timeout != nullptr && !timeout->absentees.empty()) {
      see(index_of(std::ranges::max(timeout->absentees)));
    }
    if (timeout != nullptr && timeout->work.group_size) {
      see(*timeout->work.group_size - 1);
      sized_work[line.rank] = &timeout->work;
    }
    if (is_any<FailedWork>(line.kind()) && line.rank && line.group != nullptr && line.group->is_default() &&
        !match_with_work(line)) {
      counters_without_work.push_back(&line);
    }
  }

  /// Returns whether the rank has a timeout of known size, even if it is of another operation.
  bool match_with_work(const AttributedLine& counters) {
    const auto work = sized_work.find(counters.rank);
    if (work != sized_work.end() && work->second->seq == counters.get<FailedWork>()->seq) {
      vote(by_application, work->second->group_size.value_or(0));
    }
    return work != sized_work.end();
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
  const std::vector<Statements> in_logs = parallel_transformed(logs, options.threads, [&](const AttributedLog& log) {
    Statements own{.limit = statements.limit, .tasks_are_ranks = statements.tasks_are_ranks};
    for (const AttributedLine& line : log.lines) {
      own.read(line);
    }
    own.see(log.owner);
    return own;
  });
  for (std::size_t index = 0; index < logs.size(); ++index) {
    statements.add(in_logs[index]);
    if (in_logs[index].past_limit) {
      world.past_limit.push_back(logs[index].file);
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
  for (const auto& [setting, count] : statements.by_settings) {
    world.settings.insert(setting);
  }
  // Trust a bare setting only if it is close to the ranks that were seen, allowing for a few silent ones at the end.
  std::erase_if(statements.by_settings, [&](const auto& vote) {
    return 2 * vote.first > 3 * (statements.highest + 1) || vote.first > statements.limit;
  });
  size = size ? size : winner(statements.by_settings, statements.highest + 1);
  world.stated = size.has_value();
  world.size = size.value_or(statements.highest + 1);
  for (std::size_t index = 0; index < logs.size(); ++index) {
    if (!in_logs[index].past_limit && in_logs[index].highest < world.size) {
      continue;
    }
    AttributedLog& log = logs[index];
    log.owner = log.owner < world.size ? log.owner : std::nullopt;
    for (AttributedLine& line : log.lines) {
      line.rank = line.rank < world.size ? line.rank : std::nullopt;
    }
  }
  return world;
}

}  // namespace culprit
