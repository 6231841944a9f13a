#include "analysis/waits/laggards.hpp"

#include <algorithm>

#include "analysis/waits/participation.hpp"

namespace culprit {
namespace {

struct Leader {
  Rank rank = 0;
  std::optional<std::int64_t> finished;
};

std::vector<Leader> find_leaders(const Job& job, const std::vector<RankWaits>& waits) {
  std::vector<Leader> leaders(job.groups.size());
  for (Rank rank = 0; rank < job.size(); ++rank) {
    for (const Membership& membership : job.ranks[rank].groups) {
      if (waits[rank].late || job.groups[membership.group].numbers_drift) {
        continue;
      }
      Leader& leader = leaders[membership.group];
      const std::optional<std::int64_t> finished = last_finished(job, job.ranks[rank], membership.group);
      if (finished > leader.finished || (finished == leader.finished && !waits[leader.rank].any())) {
        leader = {rank, finished};
      }
    }
  }
  return leaders;
}

std::optional<std::int64_t> last_issued(const Job& job, const RankRecord& rank, GroupId group) {
  const Membership* membership = rank.membership(group);
  std::optional<std::int64_t> issued = membership != nullptr && membership->in_dump && !job.groups[group].has_p2p
                                           ? std::optional(membership->in_dump->enqueued)
                                           : std::nullopt;
  for (const Operation& operation : rank.operations) {
    issued = operation.group == group ? std::max(issued, operation.seq) : issued;
  }
  return issued;
}

/// Dumps are taken up to seconds apart, so in a job that is running some always seem to lag.
bool times_explain(const Job& job, const Laggard& laggard) {
  const RankRecord& rank = job.ranks[laggard.rank];
  if (laggard.operation->timed_out || !rank.dump) {
    return false;
  }
  const GroupId group = laggard.operation->group;
  // No member can finish a collective that this rank has not issued, so it must have issued it after its dump.
  if (laggard.leader_finished > last_issued(job, rank, group)) {
    return true;
  }
  constexpr Duration poll_interval = std::chrono::milliseconds(100);
  constexpr Duration dump_spread = std::chrono::seconds(1);
  const std::optional<EpochTime> known_until = rank.dump->traits.newest;
  return known_until && std::ranges::any_of(job.ranks[laggard.leader].operations, [&](const Operation& operation) {
           if (operation.group != group) {
             return false;
           }
           return operation.finished()
                      ? operation.completed > *known_until - poll_interval
                      : operation.seq == laggard.leader_finished + 1 && operation.created > *known_until + dump_spread;
         });
}

}  // namespace

std::vector<Laggard> find_laggards(const Job& job, const std::vector<RankWaits>& waits) {
  const std::vector<Leader> leaders = find_leaders(job, waits);
  std::vector<Laggard> laggards;
  for (Rank rank = 0; rank < job.size(); ++rank) {
    std::optional<Laggard> furthest_behind;
    const auto lag = [](const Laggard& laggard) {
      return laggard.leader_finished - laggard.operation->seq.value_or(0);
    };
    for (const Operation& operation : job.ranks[rank].operations) {
      const Leader& leader = leaders[operation.group];
      if (waits[rank].any() && !operation.finished() && operation.seq && operation.seq <= leader.finished) {
        const Laggard laggard{rank, &operation, leader.rank, *leader.finished};
        furthest_behind = !furthest_behind || lag(laggard) > lag(*furthest_behind) ? laggard : furthest_behind;
      }
    }
    if (furthest_behind) {
      furthest_behind->dumped_earlier = times_explain(job, *furthest_behind);
      laggards.push_back(*furthest_behind);
    }
  }
  return laggards;
}

std::vector<Rank> find_outdated(const Job& job, const std::vector<RankWaits>& waits) {
  std::vector<Rank> outdated;
  std::vector<Leader> leaders;
  for (Rank rank = 0; rank < job.size(); ++rank) {
    if (!job.ranks[rank].dump || waits[rank].any()) {
      continue;
    }
    if (leaders.empty()) {
      leaders = find_leaders(job, waits);
    }
    const RankRecord& record = job.ranks[rank];
    const auto is_passed_in = [&](const Membership& membership) {
      const Leader& leader = leaders[membership.group];
      const std::optional<std::int64_t> issued = last_issued(job, record, membership.group);
      // A dump taken after an abort shows everything as finished, and that rank as waiting for nothing.
      if (!issued || leader.finished <= issued || !waits[leader.rank].any()) {
        return false;
      }
      // Small broadcasts finish at their root alone, but only until NCCL's buffers are full.
      constexpr std::int64_t most_ahead_alone = 256;
      return leader.finished > *issued + most_ahead_alone ||
             std::ranges::any_of(job.ranks[leader.rank].operations, [&](const Operation& operation) {
               return operation.group == membership.group && operation.seq > issued && operation.finished() &&
                      !can_finish_alone(job.call_of(operation).name);
             });
    };
    if (std::ranges::any_of(record.groups, is_passed_in)) {
      outdated.push_back(rank);
    }
  }
  return outdated;
}

}  // namespace culprit
