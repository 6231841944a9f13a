#include "assemble/merge/gloo_states.hpp"

#include <algorithm>
#include <map>

namespace culprit {
namespace {

// In multiples of the timeout. A pause includes the wait in the previous operation, so ranks on time have pauses too.
constexpr double late = 0.9;
constexpr double later_than_peers = 0.75;

struct Round {
  std::optional<Call> call;
  bool disputed = false;
  std::optional<double> longest_pause;
  std::optional<double> shortest_pause;

  bool has_latecomer() const { return longest_pause >= late && *longest_pause - *shortest_pause >= later_than_peers; }
};

struct GroupHistory {
  std::optional<std::int64_t> all_issued;
  std::size_t members_dumped = 0;
  std::map<std::int64_t, Round> rounds;

  std::optional<std::int64_t> last_finished() const {
    for (const auto& [seq, round] : rounds) {
      if (round.disputed || round.has_latecomer()) {
        return std::min(all_issued, std::optional(seq - 1));
      }
    }
    return all_issued;
  }

  bool may_lack_a_member(const Operation& operation, const Group& group) const {
    return !rounds.empty() && operation.seq == rounds.rbegin()->first &&
           (!group.complete || members_dumped < group.members.size());
  }
};

bool is_gloo(const RankRecord& rank) { return rank.has_whole_dump() && rank.dump->traits.gloo; }

/// How long the rank did nothing before this operation, in multiples of the timeout.
std::optional<double> pause_before(const RankRecord& rank, std::size_t index) {
  const std::optional<Duration> timeout = rank.dump->traits.timeout;
  if (index == 0 || !timeout || !rank.operations[index].created || !rank.operations[index - 1].created) {
    return std::nullopt;
  }
  return std::chrono::duration<double>(*rank.operations[index].created - *rank.operations[index - 1].created) /
         *timeout;
}

void add_member(const Job& job, const RankRecord& rank, std::map<GroupId, GroupHistory>& groups) {
  std::map<GroupId, std::int64_t> last;
  for (std::size_t index = 0; index < rank.operations.size(); ++index) {
    const Operation& operation = rank.operations[index];
    if (!operation.seq) {
      continue;
    }
    last[operation.group] = *operation.seq;
    Round& round = groups[operation.group].rounds[*operation.seq];
    const Call call = as_the_library_sees(job.call_of(operation));
    round.disputed = round.disputed || (round.call && round.call != call);
    round.call = call;
    if (const std::optional<double> pause = pause_before(rank, index)) {
      round.longest_pause = std::max(round.longest_pause, pause);
      round.shortest_pause = std::min(round.shortest_pause.value_or(*pause), *pause);
    }
  }
  for (const auto& [group, seq] : last) {
    std::optional<std::int64_t>& all_issued = groups[group].all_issued;
    all_issued = std::min(all_issued.value_or(seq), seq);
    ++groups[group].members_dumped;
  }
}

}  // namespace

void settle_gloo_states(Job& job) {
  std::map<GroupId, GroupHistory> groups;
  for (const RankRecord& rank : job.ranks) {
    if (is_gloo(rank)) {
      add_member(job, rank, groups);
    }
  }
  std::map<GroupId, std::optional<std::int64_t>> finished;
  for (const auto& [group, history] : groups) {
    finished[group] = history.last_finished();
  }
  // A dump gives the size of one group, which is the job's only where there is no other.
  const bool knows_size = job.world_size_stated || job.log_count > 0 || groups.size() <= 1;
  const bool all_dumped = knows_size && std::ranges::all_of(job.ranks, is_gloo);
  const bool logs_show_errors =
      job.find<Timeout>() != nullptr || job.find<CommError>() != nullptr || job.find<CallMismatch>() != nullptr;
  for (RankRecord& rank : job.ranks) {
    bool arrived_late = false;
    for (std::size_t index = 0; is_gloo(rank) && index < rank.operations.size(); ++index) {
      Operation& operation = rank.operations[index];
      const bool retired = operation.finished();
      // If there are logs and they show no error, retired entries did finish: the dumps were taken at different times.
      const bool cannot_have_finished =
          operation.seq > finished[operation.group] && (logs_show_errors || job.log_count == 0 || !retired);
      arrived_late = arrived_late || (cannot_have_finished && pause_before(rank, index) >= late);
      // Gloo retires what times out too, so a last entry may have been waiting for a member that left no dump.
      const bool is_unproved = !all_dumped && !rank.has_error_log && index + 1 == rank.operations.size() &&
                               groups[operation.group].may_lack_a_member(operation, job.groups[operation.group]);
      const bool is_open = cannot_have_finished || (!retired && !all_dumped) || is_unproved;
      operation.state = is_open ? OperationState::scheduled : OperationState::completed;
      operation.timed_out = cannot_have_finished && retired && !arrived_late && !rank.dump->traits.retires_at_issue &&
                            (job.log_count == 0 || first_report<Timeout>(rank.reports) != nullptr);
      operation.overtaken = false;
    }
  }
}

}  // namespace culprit
