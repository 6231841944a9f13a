// Ranks are still in a collective that other members have finished.

#include <algorithm>

#include "rules/common/citations.hpp"
#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

bool finishes_together(const Job& job, const Operation& operation) {
  return !can_finish_alone(job.call_of(operation).name);
}

/// Whether a peer has finished a later collective that needed the laggard's GPU. If so, the network between them works.
bool is_far_behind(const Analysis& analysis, const Laggard& laggard) {
  const Operation& stuck = *laggard.operation;
  const std::vector<Operation>& operations = analysis.job.ranks[laggard.rank].operations;
  const bool needed_it = std::ranges::any_of(operations, [&](const Operation& operation) {
    return operation.group == stuck.group && operation.seq >= stuck.seq && operation.seq <= laggard.leader_finished &&
           finishes_together(analysis.job, operation);
  });
  // A dump taken after an abort shows everything as finished, and that rank as waiting for nothing.
  return laggard.leader_finished > stuck.seq && needed_it && !laggard.dumped_earlier &&
         analysis.waits[laggard.leader].any();
}

bool is_on_one_host(const Job& job) {
  const auto with_first = [&](const RankRecord& rank) {
    const RankRecord& first = job.ranks.front();
    return (rank.node && rank.node == first.node) || (!rank.host.empty() && rank.host == first.host);
  };
  return job.world_size_stated && std::ranges::all_of(job.ranks, with_first);
}

/// The laggard's stall, or null if an absent member or one with no files may explain it.
const Stall* unexplained_stall(const Analysis& analysis, const Laggard& laggard) {
  for (const std::size_t index : analysis.graph.stalls_of[laggard.rank]) {
    const Stall& stall = analysis.graph.stalls[index];
    if (stall.is_collective() && stall.first.operation->group == laggard.operation->group && stall.lacks_nobody()) {
      return &stall;
    }
  }
  return nullptr;
}

Finding describe(const Job& job, const std::vector<Laggard>& laggards, bool blames) {
  Finding finding{.basis = Basis::elimination};
  std::vector<Rank>& ranks = blames ? finding.culprits : finding.suspects;
  for (const Laggard& laggard : laggards) {
    ranks.push_back(laggard.rank);
  }
  const Laggard& first = laggards.front();
  const bool is_next = first.leader_finished == first.operation->seq;
  finding.summary = fmt::format(
      "{} never finished {}, though {}", who(job, ranks), name_stall(job, {.first = {first.rank, first.operation}}),
      is_next ? "other members did"
              : fmt::format("rank {} has finished up to #{}", first.leader, first.leader_finished));
  add_evidence(finding.evidence, cite_operation(job, {first.rank, first.operation}));
  for (const Operation& operation : job.ranks[first.leader].operations) {
    if (operation.group == first.operation->group && !operation.finished()) {
      add_evidence(finding.evidence, cite_operation(job, {first.leader, &operation}));
      break;
    }
  }
  return finding;
}

}  // namespace

Outcome<Finding> check_left_behind(const Analysis& analysis) {
  const Job& job = analysis.job;
  if (!analysis.stuck || job.ranks_assumed) {
    return Declined{"the job was not stuck, or its ranks are known only within their groups"};
  }
  const std::vector<Laggard> far =
      filtered(analysis.laggards, [&](const Laggard& laggard) { return is_far_behind(analysis, laggard); });
  if (!far.empty()) {
    Finding finding = describe(job, far, true);
    finding.basis = Basis::own_record;
    finding.cause = Cause::gpu_stall;
    finding.indirect = true;
    return finding;
  }
  const std::vector<Laggard> near = filtered(analysis.laggards, [&](const Laggard& laggard) {
    return unexplained_stall(analysis, laggard) != nullptr && analysis.waits[laggard.leader].any();
  });
  if (near.empty()) {
    return Declined{"no rank is stuck in a collective that a waiting member has finished"};
  }
  const Laggard& first = near.front();
  const Stall& stall = *unexplained_stall(analysis, first);
  // A root that passes too few elements finishes, and leaves an innocent rank stuck. Only its dump would show that. A
  // single finished peer is no majority, and may have run a different call under that sequence number.
  const bool calls_are_known =
      std::ranges::all_of(stall.finished, [](const Member& member) { return member.operation != nullptr; });
  if (near.size() == 1 && is_on_one_host(job) && !stall.has_unknown_members && analysis.alarms.timer_fired &&
      ((finishes_together(job, *first.operation) && stall.finished.size() > 1) || calls_are_known)) {
    Finding finding = describe(job, near, true);
    finding.cause = Cause::gpu_stall;
    finding.notes.emplace_back("The job ran on one host, so no network link can explain it.");
    return finding;
  }
  Finding finding = describe(job, near, false);
  const bool all_started = std::ranges::all_of(
      near, [](const Laggard& laggard) { return laggard.operation->state == OperationState::started; });
  finding.cause = near.size() > 1 && all_started ? Cause::fabric : Cause::unknown;
  finding.summary =
      (finding.cause == Cause::fabric ? "a link seems to have failed: " : "cannot tell why ") + finding.summary;
  finding.notes.emplace_back(
      "A failed link leaves the same records as a failed GPU; only the hosts' kernel logs can tell.");
  return finding;
}

}  // namespace culprit
