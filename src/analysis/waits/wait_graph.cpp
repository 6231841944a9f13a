#include "analysis/waits/wait_graph.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/waits/components.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

// Members wait in few different collectives of one group. Expanding more would make a damaged job quadratic.
constexpr std::size_t most_stalls_per_group = 32;

class GraphBuilder {
 public:
  GraphBuilder(const Job& job, const std::vector<RankWaits>& waits, const std::vector<bool>& is_waiting)
      : job_(job), waits_(waits), is_waiting_(is_waiting), reached_(job.ranks.size()), collectives_(job.groups.size()) {
    graph_.stalls_of.resize(job.ranks.size());
  }

  WaitGraph build() && {
    seed();
    while (!pending_.empty()) {
      const Rank rank = pending_.back();
      pending_.pop_back();
      expand(rank);
    }
    std::ranges::sort(graph_.ends);
    find_cycles();
    return std::move(graph_);
  }

 private:
  void seed() {
    const auto has_failed = [&](Rank rank) {
      return waits_[rank].in_setup ||
             std::ranges::any_of(job_.ranks[rank].operations,
                                 [](const Operation& operation) { return operation.timed_out || operation.report; }) ||
             first_report<Timeout>(job_.ranks[rank].reports) != nullptr;
    };
    bool any_failed = false;
    for (Rank rank = 0; rank < job_.size(); ++rank) {
      any_failed = any_failed || (is_waiting_[rank] && has_failed(rank));
    }
    for (Rank rank = job_.size() - 1; rank >= 0; --rank) {
      if (is_waiting_[rank] && (!any_failed || has_failed(rank))) {
        reach(rank);
      }
    }
  }

  void reach(Rank rank) {
    if (!reached_[rank]) {
      reached_[rank] = true;
      pending_.push_back(rank);
    }
  }

  void expand(Rank rank) {
    if (!is_waiting_[rank]) {
      graph_.ends.push_back(rank);
      return;
    }
    for (const Operation* operation : waits_[rank].operations) {
      graph_.stalls_of[rank].push_back(operation->is_collective() ? collective_stall({rank, operation})
                                                                  : transfer_stall({rank, operation}));
    }
    if (waits_[rank].operations.empty()) {
      if (!unnamed_stall_) {
        unnamed_stall_ = add({.first = {rank}, .has_unknown_members = true});
      }
      graph_.stalls[*unnamed_stall_].joined.push_back({rank});
      graph_.stalls_of[rank].push_back(*unnamed_stall_);
    }
  }

  std::size_t collective_stall(const Member& waiter) {
    const Operation& operation = *waiter.operation;
    const Group& group = job_.groups[operation.group];
    std::map<std::optional<std::int64_t>, std::size_t>& stalls = collectives_[operation.group];
    const std::optional<std::int64_t> key = group.numbers_drift ? std::nullopt : operation.seq;
    if (const auto known = stalls.find(key); known != stalls.end()) {
      return known->second;
    }
    Stall stall{.first = waiter, .has_unknown_members = !group.complete};
    if (stalls.size() >= most_stalls_per_group) {
      stall.joined = {waiter};
      stall.has_unknown_members = true;
    } else {
      for (const Rank rank : group.members) {
        place(stall, rank, part_in_collective(job_, job_.ranks[rank], waits_[rank], operation));
      }
    }
    return stalls[key] = add(std::move(stall));
  }

  std::size_t transfer_stall(const Member& waiter) {
    const std::optional<Rank> peer = waiter.operation->peer;
    Stall stall{.first = waiter, .joined = {waiter}, .has_unknown_members = !peer};
    if (peer) {
      place(stall, *peer, part_in_transfer(job_.ranks[*peer], waits_[*peer], waiter.rank, *waiter.operation));
    }
    return add(std::move(stall));
  }

  static void place(Stall& stall, Rank rank, const Participation& part) {
    switch (part.kind) {
      case Participation::Kind::joined:
        stall.joined.push_back({rank, part.operation});
        break;
      case Participation::Kind::queued:
        stall.queued.push_back({rank, part.operation});
        break;
      case Participation::Kind::finished:
        stall.finished.push_back({rank, part.operation});
        break;
      case Participation::Kind::absent:
        stall.absent.push_back(rank);
        break;
      case Participation::Kind::unknown:
        stall.unknown.push_back(rank);
        break;
    }
  }

  std::size_t add(Stall stall) {
    for (const auto* members : {&stall.joined, &stall.queued}) {
      for (const Member& member : *members) {
        if (is_waiting_[member.rank]) {
          reach(member.rank);
        }
      }
    }
    for (const auto* ranks : {&stall.absent, &stall.unknown}) {
      for (const Rank rank : *ranks) {
        reach(rank);
      }
    }
    if (stall.has_unknown_members && !std::exchange(reached_everyone_, true)) {
      for (Rank rank = 0; rank < job_.size(); ++rank) {
        reach(rank);
      }
    }
    graph_.stalls.push_back(std::move(stall));
    return graph_.stalls.size() - 1;
  }

  /// Uses only the waits that are proved. A wait that is merely possible neither forms a cycle nor leads out of one.
  void find_cycles() {
    const auto ranks = static_cast<std::uint32_t>(job_.size());
    Adjacency edges(ranks + graph_.stalls.size());
    for (std::uint32_t rank = 0; rank < ranks; ++rank) {
      for (const std::size_t index : graph_.stalls_of[rank]) {
        const Stall& stall = graph_.stalls[index];
        // One send of a batch can be matched while another holds the batch up.
        if (!stall.queued.empty() || !stall.absent.empty() || stall.is_collective()) {
          edges[rank].push_back(ranks + static_cast<std::uint32_t>(index));
        }
      }
    }
    for (std::size_t index = 0; index < graph_.stalls.size(); ++index) {
      std::vector<std::uint32_t>& targets = edges[ranks + index];
      targets.assign(graph_.stalls[index].absent.begin(), graph_.stalls[index].absent.end());
      for (const Member& member : graph_.stalls[index].queued) {
        targets.push_back(member.rank);
      }
    }
    for (const std::vector<std::uint32_t>& nodes : closed_cycles(edges)) {
      Cycle& cycle = graph_.cycles.emplace_back();
      for (const std::uint32_t node : nodes) {
        if (node < ranks) {
          cycle.ranks.push_back(static_cast<Rank>(node));
        } else {
          cycle.stalls.push_back(node - ranks);
        }
      }
    }
  }

  const Job& job_;
  const std::vector<RankWaits>& waits_;
  const std::vector<bool>& is_waiting_;
  WaitGraph graph_;
  std::vector<bool> reached_;
  std::vector<Rank> pending_;
  std::vector<std::map<std::optional<std::int64_t>, std::size_t>> collectives_;  ///< Each group's stalls, by number.
  std::optional<std::size_t> unnamed_stall_;
  bool reached_everyone_ = false;
};

}  // namespace

WaitGraph build_wait_graph(const Job& job, const std::vector<RankWaits>& waits, const std::vector<bool>& is_waiting) {
  return GraphBuilder(job, waits, is_waiting).build();
}

std::vector<Rank> ranks_of(const std::vector<Member>& members) {
  std::vector<Rank> ranks = ranks_in(members);
  sort_unique(ranks);
  return ranks;
}

}  // namespace culprit
