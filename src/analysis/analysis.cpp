#include "analysis/analysis.hpp"

#include <algorithm>
#include <tuple>

#include "analysis/waits/fates.hpp"
#include "util/ranges.hpp"

namespace culprit {

std::vector<Rank> Analysis::ends_with(Fate fate) const {
  return filtered(graph.ends, [&](Rank rank) { return fates[rank] == fate; });
}

const Stall* stall_awaiting(const Analysis& analysis, Rank rank) {
  const Job& job = analysis.job;
  const Stall* best = nullptr;
  std::tuple<bool, bool, bool, std::int64_t, std::int64_t> best_key;
  for (const Stall& stall : analysis.graph.stalls) {
    const bool is_absent = std::ranges::binary_search(stall.absent, rank);
    if (!is_absent && !stall.has_unknown_members && !std::ranges::binary_search(stall.unknown, rank)) {
      continue;
    }
    // Prefer the operation that the rank would have issued next: no member queued, smallest group, lowest number.
    const Operation* operation = stall.first.operation;
    const std::int64_t members = stall.is_collective() ? job.groups[operation->group].size : max_world_size;
    const std::tuple key(!is_absent, stall.has_unknown_members, !stall.queued.empty(), members,
                         operation != nullptr ? operation->seq.value_or(0) : 0);
    if (best == nullptr || key < best_key) {
      best = &stall;
      best_key = key;
    }
  }
  return best;
}

Analysis build_analysis(const Job& job, unsigned threads) {
  Analysis analysis{.job = job, .alarms = find_alarms(job)};
  const Alarms& alarms = analysis.alarms;
  analysis.own_failures = find_own_failures(job, alarms);
  analysis.waits = find_waits(job, alarms, threads);
  analysis.laggards = find_laggards(job, analysis.waits);
  analysis.motion = find_motion(job, analysis.laggards);

  const bool timed = alarms.timer_fired || alarms.watchdog_stuck_first;
  const bool cut_off = alarms.comm_error_first || !analysis.own_failures.empty();
  analysis.stuck = timed || (!cut_off && !analysis.motion.moving);
  if (!analysis.stuck && !cut_off) {
    for (RankWaits& waits : analysis.waits) {
      waits = {.running = waits.any()};
    }
    analysis.laggards.clear();
  }
  analysis.fates = find_fates(job, alarms, analysis.own_failures, analysis.waits, threads);
  std::vector<bool> is_waiting;
  is_waiting.reserve(analysis.fates.size());
  for (const Fate fate : analysis.fates) {
    is_waiting.push_back(fate == Fate::waiting);
  }
  analysis.graph = build_wait_graph(job, analysis.waits, is_waiting);
  analysis.host_signs = find_host_signs(analysis);
  return analysis;
}

}  // namespace culprit
