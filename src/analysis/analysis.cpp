#include "analysis/analysis.hpp"

#include "analysis/fates.hpp"
#include "util/ranges.hpp"

namespace culprit {

std::vector<Rank> Analysis::ends_with(Fate fate) const {
  return filtered(graph.ends, [&](Rank rank) { return fates[rank] == fate; });
}

Analysis analyse(const Job& job) {
  Analysis analysis{.job = job, .alarms = find_alarms(job), .own_failures = find_own_failures(job)};
  const Alarms& alarms = analysis.alarms;
  analysis.waits = find_waits(job, alarms);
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
  analysis.fates = find_fates(job, alarms, analysis.own_failures, analysis.waits);
  std::vector<bool> is_waiting;
  is_waiting.reserve(analysis.fates.size());
  for (const Fate fate : analysis.fates) {
    is_waiting.push_back(fate == Fate::waiting);
  }
  analysis.graph = build_wait_graph(job, analysis.waits, is_waiting);
  return analysis;
}

}  // namespace culprit
