// Ranks wait for one another in a cycle.

#include <algorithm>
#include <map>
#include <set>

#include "analysis/waits/expected_call.hpp"
#include "rules/common/citations.hpp"
#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

struct CallOrders {
  std::vector<Member> broken;
  ExpectedCall first_broken;
  std::size_t kept = 0;
};

CallOrders judge_members(const Analysis& analysis, const Cycle& cycle) {
  CallOrders orders;
  for (const Rank rank : cycle.ranks) {
    ExpectedCall expectation;
    const Operation* judged = nullptr;
    for (const Operation* operation : analysis.waits[rank].operations) {
      if (expectation.kind != ExpectedCall::Kind::broken) {
        expectation = find_expected_call(analysis.job, analysis.job.ranks[rank], *operation);
        judged = operation;
      }
    }
    if (expectation.kind == ExpectedCall::Kind::broken) {
      orders.first_broken = orders.broken.empty() ? expectation : orders.first_broken;
      orders.broken.push_back({rank, judged});
    }
    orders.kept += expectation.kind == ExpectedCall::Kind::kept ? 1 : 0;
  }
  return orders;
}

/// The next two groups in which a rank has unfinished collectives, by description or name.
using Order = std::vector<std::optional<std::string>>;

Order order_of(const Job& job, Rank rank) {
  Order labels;
  for (const Operation& operation : job.ranks[rank].operations) {
    if (!operation.finished() && operation.seq && labels.size() < 2) {
      if (const auto label = label_group(job.groups[operation.group]); labels.empty() || labels.front() != label) {
        labels.push_back(label);
      }
    }
  }
  return labels;
}

/// A rank that stops on the host can leave a receive posted ahead of time. Its peers then wait for it in a collective,
/// and it only seems to wait for them.
std::set<Rank> find_idle_behind_transfers(const Analysis& analysis) {
  const Job& job = analysis.job;
  const bool transfers_are_asynchronous = std::ranges::any_of(job.ranks, [](const RankRecord& rank) {
    return std::ranges::any_of(rank.operations,
                               [](const Operation& op) { return op.overtaken && !op.is_collective(); });
  });
  std::set<Rank> idle;
  for (const Stall& stall : analysis.graph.stalls) {
    for (const Rank rank : stall.absent) {
      const bool only_transfers = std::ranges::none_of(
          job.ranks[rank].operations, [](const Operation& op) { return !op.finished() && op.is_collective(); });
      if (transfers_are_asynchronous && stall.is_collective() && only_transfers) {
        idle.insert(rank);
      }
    }
  }
  return idle;
}

/// Facts that all cycles share. They are computed once, since a large job can have thousands of cycles.
struct Background {
  std::map<Order, std::size_t> orders;
  std::set<Rank> idle;

  explicit Background(const Analysis& analysis) : idle(find_idle_behind_transfers(analysis)) {
    for (Rank rank = 0; rank < analysis.job.size(); ++rank) {
      ++orders[order_of(analysis.job, rank)];
    }
  }

  std::size_t ranks_with(const Order& order) const { return orders.contains(order) ? orders.at(order) : 0; }
};

/// For when earlier steps show no usual order: the ranks whose order of groups is in the minority.
std::vector<Member> find_minority_order(const Analysis& analysis, const Background& background, const Cycle& cycle) {
  std::vector<Member> minority;
  for (const Rank rank : cycle.ranks) {
    const Order order = order_of(analysis.job, rank);
    if (order.size() == 2 && background.ranks_with({order[1], order[0]}) >= 2 * background.ranks_with(order)) {
      minority.push_back({rank, analysis.waits[rank].operations.front()});
    }
  }
  return minority;
}

void cite_cycle(const Analysis& analysis, const Cycle& cycle, Finding& finding) {
  constexpr std::size_t most_cited = 3;
  for (std::size_t i = 0; i < std::min(most_cited, cycle.ranks.size()); ++i) {
    const Rank rank = cycle.ranks[i];
    add_evidence(finding.evidence, cite_entry(analysis.job, {rank, analysis.waits[rank].operations.front()}));
  }
}

Finding blame_order(const Analysis& analysis, const Cycle& cycle, const std::vector<Member>& odd,
                    const ExpectedCall& expectation) {
  const Job& job = analysis.job;
  const bool all_issued = std::ranges::all_of(cycle.stalls, [&](std::size_t index) {
    const Stall& stall = analysis.graph.stalls[index];
    return stall.absent.empty() || !stall.is_collective();
  });
  const bool is_order = all_issued || expectation.swapped || expectation.expected == nullptr;
  Finding finding{.basis = Basis::disagreement,
                  .culprits = ranks_of(odd),
                  .cause = is_order ? Cause::deadlock : Cause::collective_mismatch,
                  .indirect = expectation.expected == nullptr};
  const auto name = [&](const Operation& operation) {
    const std::optional<std::string> label = label_group(job.groups[operation.group]);
    const std::string text = operation.is_collective() ? job.call_of(operation).name : name_operation(job, operation);
    return operation.is_collective() && label ? fmt::format("{} in group {}", text, *label) : text;
  };
  finding.summary = fmt::format(
      "{} issued {} {}, so {} wait for one another", who(job, finding.culprits), name(*odd.front().operation),
      expectation.expected != nullptr ? "where earlier steps had " + name(*expectation.expected) : "ahead of its turn",
      name_ranks(cycle.ranks));
  return finding;
}

std::optional<Finding> judge_cycle(const Analysis& analysis, const Background& background, const Cycle& cycle) {
  // A log gives no order, and without one there is no telling a cycle from operations that merely overlap.
  if (!std::ranges::all_of(cycle.ranks, [&](Rank rank) { return analysis.waits[rank].operations.front()->ordered; })) {
    return std::nullopt;
  }
  const CallOrders orders = judge_members(analysis, cycle);
  if (!orders.broken.empty() && orders.broken.size() <= orders.kept) {
    return blame_order(analysis, cycle, orders.broken, orders.first_broken);
  }
  if (const std::vector<Rank> idle = filtered(cycle.ranks, [&](Rank rank) { return background.idle.contains(rank); });
      orders.broken.empty() && !idle.empty() && idle.size() < cycle.ranks.size()) {
    return Finding{.basis = Basis::elimination,
                   .culprits = idle,
                   .summary = fmt::format("{} stopped issuing collectives, with only sends and receives pending",
                                          who(analysis.job, idle))};
  }
  if (orders.kept == 0 && orders.broken.empty()) {
    if (const std::vector<Member> minority = find_minority_order(analysis, background, cycle); !minority.empty()) {
      return blame_order(analysis, cycle, minority, {});
    }
  }
  // Where every rank kept to an order that has worked before, the operations overlap by design.
  const bool is_usual = orders.kept == cycle.ranks.size();
  return Finding{.basis = is_usual ? Basis::none : Basis::elimination,
                 .suspects = cycle.ranks,
                 .cause = is_usual ? Cause::unknown : Cause::deadlock,
                 .summary = fmt::format("{} wait for one another, and nothing shows which broke the order",
                                        who(analysis.job, cycle.ranks))};
}

}  // namespace

Outcome<Finding> check_wait_cycle(const Analysis& analysis) {
  if (!analysis.stuck || analysis.graph.cycles.empty()) {
    return Declined{"no ranks wait for one another"};
  }
  const Background background(analysis);
  std::optional<Finding> found;
  for (const Cycle& cycle : analysis.graph.cycles) {
    std::optional<Finding> finding = judge_cycle(analysis, background, cycle);
    if (finding && (!found || finding->basis < found->basis)) {
      found = std::move(finding);
      cite_cycle(analysis, cycle, *found);
    } else if (finding && finding->basis == found->basis) {
      append(found->culprits, finding->culprits);
      append(found->suspects, finding->suspects);
    }
  }
  if (!found) {
    return Declined{"the logs alone do not give the order of the operations in the cycle"};
  }
  return *found;
}

}  // namespace culprit
