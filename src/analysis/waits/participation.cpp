#include "analysis/waits/participation.hpp"

#include <algorithm>

namespace culprit {
namespace {

using Part = Participation::Kind;

Participation from_record(const Operation& operation, const RankWaits& waits) {
  if (operation.finished()) {
    return {Part::finished, &operation};
  }
  const bool is_head = std::ranges::find(waits.operations, &operation) != waits.operations.end();
  return {is_head || operation.state == OperationState::started ? Part::joined : Part::queued, &operation};
}

std::optional<Counters> best_counters(const RankRecord& rank, GroupId group) {
  const Membership* membership = rank.membership(group);
  if (membership == nullptr) {
    return std::nullopt;
  }
  if (membership->in_dump) {
    return membership->in_dump;
  }
  return membership->at_timeout ? membership->at_timeout : membership->at_signal;
}

/// Without a usable sequence number, takes the member's first unfinished collective in the group.
Participation part_by_position(const RankRecord& member, const RankWaits& waits, GroupId group) {
  bool has_other_work = false;
  for (const Operation& operation : member.operations) {
    if (operation.group == group && !operation.finished()) {
      if (operation.is_collective()) {
        return from_record(operation, waits);
      }
      has_other_work = true;
    }
  }
  const std::optional<Counters> counters = best_counters(member, group);
  const bool shown_idle = counters && counters->enqueued == counters->completed && !has_other_work;
  return {member.has_whole_dump() || shown_idle ? Part::absent : Part::unknown};
}

/// For a collective of which the member has no record, between the records that it has.
Part part_by_numbers(const Job& job, const RankRecord& member, GroupId group, std::int64_t seq) {
  bool issued_later = false;
  bool open_earlier = false;
  bool has_entries = false;
  for (const Operation& operation : member.operations) {
    if (operation.group == group && operation.seq) {
      issued_later = issued_later || *operation.seq > seq;
      open_earlier = open_earlier || (*operation.seq < seq && !operation.finished());
      has_entries = has_entries || operation.ordered;
    }
  }
  const std::optional<Counters> counters = best_counters(member, group);
  const bool overflowed = member.dump && member.dump->traits.overflowed;
  if (issued_later && overflowed && !open_earlier) {
    return counters && !job.groups[group].has_p2p && seq <= counters->completed ? Part::finished : Part::queued;
  }
  if (issued_later) {
    return open_earlier ? Part::queued : Part::finished;
  }
  const bool shows_newest = member.has_whole_dump() && !member.dump->traits.filtered;
  if (shows_newest && (has_entries || !member.dump->traits.wrapped)) {
    return Part::absent;
  }
  if (counters && !job.groups[group].has_p2p) {
    if (seq > counters->enqueued) {
      return Part::absent;
    }
    // Counters lag: in a whole dump, an entry that is not among the unfinished has finished.
    return seq <= counters->completed || (member.has_whole_dump() && !overflowed && !open_earlier) ? Part::finished
                                                                                                   : Part::queued;
  }
  if (open_earlier) {
    return has_entries ? Part::absent : Part::queued;
  }
  return counters && counters->enqueued == counters->completed ? Part::absent : Part::unknown;
}

}  // namespace

Participation part_in_collective(const Job& job, const RankRecord& member, const RankWaits& waits,
                                 const Operation& collective) {
  if (waits.late) {
    return {Part::absent};
  }
  if (!collective.seq || job.groups[collective.group].numbers_drift) {
    return part_by_position(member, waits, collective.group);
  }
  for (const Operation& operation : member.operations) {
    if (operation.seq == collective.seq && operation.group == collective.group) {
      return from_record(operation, waits);
    }
  }
  return {part_by_numbers(job, member, collective.group, *collective.seq)};
}

Participation part_in_transfer(const RankRecord& peer, const RankWaits& waits, Rank rank, const Operation& transfer) {
  if (waits.late) {
    return {Part::absent};
  }
  if (!peer.has_whole_dump()) {
    return {};
  }
  const OperationKind other_half = transfer.kind == OperationKind::send ? OperationKind::receive : OperationKind::send;
  for (const Operation& operation : peer.operations) {
    if (operation.group != transfer.group || operation.kind != other_half || operation.peer != rank) {
      continue;
    }
    // Once the ring buffer wraps the count is lost, and only unfinished transfers can be paired.
    const bool counted = operation.pair_index && transfer.pair_index;
    if (counted && operation.pair_index > transfer.pair_index) {
      return {Part::finished};
    }
    if (counted ? operation.pair_index == transfer.pair_index : !operation.finished()) {
      return from_record(operation, waits);
    }
  }
  const bool lost_entries = !waits.operations.empty() && !waits.operations.front()->ordered;
  return {lost_entries ? Part::unknown : Part::absent};
}

std::optional<std::int64_t> last_finished(const Job& job, const RankRecord& rank, GroupId group) {
  const std::optional<Counters> counters = job.groups[group].has_p2p ? std::nullopt : best_counters(rank, group);
  std::optional<std::int64_t> last = counters ? std::optional(counters->completed) : std::nullopt;
  for (const Operation& operation : rank.operations) {
    if (operation.group == group && operation.seq) {
      if (!operation.finished()) {
        const bool is_oldest_open = operation.ordered && !rank.dump->traits.overflowed;
        return is_oldest_open ? *operation.seq - 1 : std::min(last, std::optional(*operation.seq - 1));
      }
      last = std::max(last, operation.seq);
    }
  }
  return last;
}

}  // namespace culprit
