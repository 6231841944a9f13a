// One rank's watchdog thread froze before anything else went wrong.

#include <algorithm>

#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {

Outcome<Finding> check_stuck_watchdog(const Analysis& analysis) {
  const Job& job = analysis.job;
  if (!analysis.alarms.watchdog_stuck_first) {
    return Declined{"no watchdog thread was stuck before the other errors"};
  }
  const std::vector<Alarm>& alarms = analysis.alarms.stuck_watchdogs;
  const std::vector<Rank> stuck = ranks_in(alarms);
  Finding finding{.basis = Basis::witness, .evidence = {alarms.front().report->source}};
  const bool peers_are_covered = job.size() > 1 && std::ranges::all_of(job.ranks, [](const RankRecord& rank) {
                                   return rank.has_error_log || rank.exit;
                                 });
  if (alarms.size() == 1 && stuck.size() == 1 && peers_are_covered) {
    finding.culprits = stuck;
    finding.cause = Cause::process_stall;
    finding.summary =
        fmt::format("{} froze: its watchdog thread was stuck first, and no other rank's was", who(job, stuck));
    finding.notes.emplace_back("This is a heartbeat stall, not a collective timeout.");
    return finding;
  }
  // A rank that waits in a hung collective can hold the CUDA lock that its own watchdog needs.
  finding.basis = Basis::none;
  finding.cause = Cause::unknown;
  if (alarms.size() == 1) {
    finding.suspects = stuck;
    finding.summary = fmt::format(
        "cannot tell whether {} froze or only waited: its watchdog was stuck, and its peers' logs are missing",
        stuck.empty() ? "a rank" : who(job, stuck));
  } else {
    finding.suspects = analysis.graph.ends;
    finding.summary =
        fmt::format("cannot tell who stopped: the watchdogs of {} were stuck, as those of waiting ranks can be",
                    stuck.empty() ? "several ranks" : who(job, stuck));
  }
  return finding;
}

}  // namespace culprit
