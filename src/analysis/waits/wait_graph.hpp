// Who waits for whom. A rank points to the operations that hold it up, and an operation to the members that it
// lacks. With operations as nodes of their own the graph stays linear in the ranks.
#pragma once

#include <cstddef>
#include <vector>

#include "analysis/waits/participation.hpp"

namespace culprit {

struct Member {
  Rank rank = 0;
  const Operation* operation = nullptr;

  bool has_started() const { return operation != nullptr && operation->state == OperationState::started; }
};

/// An operation that does not finish, and each member's part in it.
struct Stall {
  Member first;  ///< A rank that waits in it. Its operation is null in the set-up, or where no line names it.
  std::vector<Member> joined;
  std::vector<Member> queued;
  std::vector<Member> finished;
  std::vector<Rank> absent;
  std::vector<Rank> unknown;
  bool has_unknown_members = false;  ///< It then points to every rank that is not shown to be waiting.

  bool is_collective() const { return first.operation != nullptr && first.operation->is_collective(); }
  bool lacks_nobody() const { return queued.empty() && absent.empty() && unknown.empty(); }
  bool has_every_member() const { return lacks_nobody() && !has_unknown_members; }
};

struct Cycle {
  std::vector<Rank> ranks;
  std::vector<std::size_t> stalls;
};

/// Holds only what can be reached from the operations that timed out or, if none did, from any unfinished one.
struct WaitGraph {
  std::vector<Stall> stalls;
  std::vector<std::vector<std::size_t>> stalls_of;  ///< By rank.
  std::vector<Rank> ends;                           ///< Ranks that are waited for, and wait for nobody.
  std::vector<Cycle> cycles;                        ///< Proved cycles that no wait leads out of.
};

/// `is_waiting` may mark more ranks than `waits` does: those known to have waited, but not in what.
WaitGraph build_wait_graph(const Job& job, const std::vector<RankWaits>& waits, const std::vector<bool>& is_waiting);

/// Each once, ascending.
std::vector<Rank> ranks_of(const std::vector<Member>& members);

}  // namespace culprit
