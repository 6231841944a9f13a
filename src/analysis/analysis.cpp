#include "analysis/analysis.hpp"

#include "analysis/fates.hpp"
#include "util/ranges.hpp"

namespace culprit {

std::vector<Rank> Analysis::ends_with(Fate fate) const {
  return filtered(graph.ends, [&](Rank rank) { return fates[rank] == fate; });
}

bool spoke_after_timeouts(const Analysis& analysis, Rank rank) {
  const std::optional<Source>& last = analysis.job.ranks[rank].last_line;
  const std::vector<Alarm>& timeouts = analysis.alarms.timeouts;
  if (!last || !last->time || timeouts.empty() || !timeouts.front().report->source.time) {
    return false;
  }
  // More than half an hour may be another time zone.
  const Duration lead = *last->time - *timeouts.front().report->source.time;
  return lead > std::chrono::seconds(30) && lead < std::chrono::minutes(30);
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
  analysis.host_signs = find_host_signs(analysis);
  return analysis;
}

}  // namespace culprit
