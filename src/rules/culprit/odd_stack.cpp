// Stacks of a job that hangs show most ranks waiting, and a few somewhere else.

#include <algorithm>
#include <map>

#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {

Outcome<Finding> check_odd_stack(const Analysis& analysis) {
  const Job& job = analysis.job;
  // Stacks that were printed as a healthy job was stopped, or after an abort, are wherever the ranks happened to be.
  const bool was_stuck = job.find<Cancelled>() == nullptr || analysis.motion.silence;
  const bool timer_fired = analysis.alarms.timer_fired || analysis.alarms.watchdog_stuck_first;
  const Report* any = job.find<Stack>();
  const bool is_periodic = any != nullptr && any->as<Stack>().periodic_at;
  if (!analysis.stuck || !was_stuck || (timer_fired && !is_periodic)) {
    return Declined{"the job was not stuck, or a timer fired before any stack was taken"};
  }
  // Nobody asked for a periodic snapshot, so one alone is no sign that the job stood.
  bool stood = !is_periodic || timer_fired || analysis.motion.silence;
  std::vector<Alarm> stacks;
  std::map<std::string_view, std::size_t> sites;
  for (Rank rank = 0; rank < job.size(); ++rank) {
    const Report* first = first_report<Stack>(job.ranks[rank].reports);
    for (const Report& report : job.ranks[rank].reports) {
      // Two snapshots that differ show a job that is busy.
      if (is_any<Stack>(report.event) && report.as<Stack>().site != first->as<Stack>().site) {
        return Declined{"a rank's stack changed between two snapshots"};
      }
      stood = stood || (is_any<Stack>(report.event) && &report != first);
    }
    if (first != nullptr) {
      stacks.push_back({rank, first});
      sites[first->as<Stack>().site] += first->as<Stack>().in_collective ? 0 : 1;
    }
  }
  // NCCL's calls return at once, so its waiting ranks stand at the next synchronisation, in the user's own code.
  const auto is_waiting = [&](const Alarm& stack) {
    const auto& place = stack.report->as<Stack>();
    return place.in_collective ||
           (!place.site.empty() && sites[place.site] >= 3 && 2 * sites[place.site] > stacks.size());
  };
  const auto waiter = std::ranges::find_if(stacks, is_waiting);
  if (!stood || stacks.size() < 2 || waiter == stacks.end()) {
    return Declined{"no two stacks show a rank waiting"};
  }
  Finding finding{.basis = Basis::witness, .indirect = true, .shows_hang = true, .evidence = {waiter->report->source}};
  std::vector<Rank> odd;
  for (const Alarm& stack : stacks) {
    if (!is_waiting(stack) && analysis.fates[*stack.rank] != Fate::waiting) {
      odd.push_back(*stack.rank);
    }
  }
  const std::string& site = waiter->report->as<Stack>().site;
  if (!odd.empty() && 2 * odd.size() <= stacks.size()) {
    finding.culprits = odd;
    const Report& first = *first_report<Stack>(job.ranks[odd.front()].reports);
    if (const Stack::Failure failure = first.as<Stack>().failure; failure != Stack::Failure::none) {
      const bool is_gone = failure == Stack::Failure::no_connection;
      finding.cause = is_gone ? Cause::killed : Cause::process_stall;
      finding.summary =
          fmt::format("{} did not answer the debug server while the others wait at {}", who(job, odd), site);
      finding.notes.emplace_back(is_gone ? "Nothing listens at its port, so the process is gone."
                                         : "The process is frozen, or a thread holds the GIL.");
      finding.evidence.push_back(first.source);
      return finding;
    }
    finding.summary =
        fmt::format("{} {} busy elsewhere while the others wait at {}", who(job, odd), agree(odd, "is", "are"), site);
    return finding;
  }
  finding.basis = Basis::none;
  finding.cause = Cause::unknown;
  finding.suspects = odd;
  finding.summary = fmt::format("cannot tell from the stacks who holds the job up; ranks wait at {}", site);
  return finding;
}

}  // namespace culprit
