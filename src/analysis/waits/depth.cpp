#include "analysis/waits/depth.hpp"

#include <algorithm>

namespace culprit {
namespace {

struct Entries {
  std::optional<std::int64_t> last_issued;
  std::optional<std::int64_t> first_open;
  std::optional<std::int64_t> first_timed_out;
  std::optional<std::int64_t> last_finished;
  std::int64_t open = 0;
  bool any_failed = false;
};

Entries count_entries(const RankRecord& rank, GroupId group) {
  Entries entries;
  for (const Operation& operation : rank.operations) {
    if (operation.group != group) {
      continue;
    }
    entries.any_failed = entries.any_failed || operation.report.has_value();
    entries.last_issued = std::max(entries.last_issued, operation.seq);
    if (operation.finished()) {
      entries.last_finished = std::max(entries.last_finished, operation.seq);
    } else {
      entries.first_open = entries.first_open ? entries.first_open : operation.seq;
      entries.first_timed_out =
          entries.first_timed_out || !operation.timed_out ? entries.first_timed_out : operation.seq;
      entries.open += operation.continues_batch ? 0 : 1;
    }
  }
  return entries;
}

std::optional<Counters> read_dump(const Membership& membership, const Entries& entries, bool numbered) {
  if (!numbered || !entries.last_issued) {
    return membership.in_dump;
  }
  if (!membership.in_dump) {
    return Counters{*entries.last_issued, entries.first_open ? *entries.first_open - 1 : *entries.last_issued};
  }
  // The counters are polled, and lag behind the entries.
  const std::int64_t completed = std::max(membership.in_dump->completed, entries.last_finished.value_or(0));
  // A watchdog that keeps running after a timeout counts the timed-out operation as completed.
  return Counters{std::max(membership.in_dump->enqueued, *entries.last_issued),
                  entries.first_timed_out ? std::min(completed, *entries.first_timed_out - 1) : completed};
}

}  // namespace

Depth stall_depth(const Job& job, const RankRecord& rank, const Membership& membership) {
  const Group& group = job.groups[membership.group];
  const Entries entries = count_entries(rank, membership.group);
  Depth depth{.counters = membership.at_timeout};
  if (!depth.counters && rank.dump) {
    depth.counters = read_dump(membership, entries, !group.has_p2p);
  }
  depth.counters = depth.counters ? depth.counters : membership.at_signal;

  // Sends and collectives count apart but share the counters, and sends can finish out of order.
  if (rank.has_whole_dump() && !rank.dump->traits.overflowed && (group.has_p2p || !depth.counters)) {
    depth.unfinished = entries.open;
  } else if (depth.counters) {
    const std::int64_t difference = depth.counters->enqueued - depth.counters->completed;
    const bool is_mixed = group.has_p2p && group.has_collectives && difference != 0;
    if (!is_mixed && difference >= (entries.any_failed ? 1 : 0)) {
      depth.unfinished = difference;
    }
  }
  return depth;
}

}  // namespace culprit
