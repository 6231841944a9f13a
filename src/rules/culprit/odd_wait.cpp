// Every rank's traceback ends in a wait, and one rank waited in another call than its peers.

#include <map>

#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"

namespace culprit {
namespace {

/// The error of a call that itself blocked until it failed. An error that follows a watchdog timeout does not count,
/// since whichever call comes next raises it.
const Report* find_wait(const RankRecord& rank) {
  const auto is_on_line_of = [&](const Report& alarm) {
    return std::ranges::find_if(rank.reports, [&](const Report& report) {
      return is_fatal_error(report.event) && report.source.line == alarm.source.line;
    });
  };
  const auto alarm = std::ranges::find_if(rank.reports, [](const Report& report) { return is_alarm(report.event); });
  const auto error = alarm != rank.reports.end() ? is_on_line_of(*alarm) : alarm;
  if (error == rank.reports.end() || is_any<SetupTimeout>(alarm->event) ||
      (is_any<Timeout>(alarm->event) && alarm->as<Timeout>().repeated)) {
    return nullptr;
  }
  const auto& raised = error->as<Raised>();
  const bool is_transfer = contains_any(raised.call, {"send", "recv"});
  return !raised.cause && !raised.call.empty() && !is_transfer ? &*error : nullptr;
}

std::string name_call(const Report& wait) {
  const auto& raised = wait.as<Raised>();
  const std::string_view call = contains(raised.call, "backward") ? "backward" : raised.call.view();
  return raised.site.empty()
             ? std::string(call)
             : fmt::format("{} ({})", call, raised.own_site.empty() ? raised.site.view() : raised.own_site.view());
}

}  // namespace

Outcome<Finding> check_odd_wait(const Analysis& analysis) {
  const Job& job = analysis.job;
  // With several hosts or groups, correct ranks can be blocked in different calls.
  if (job.size() < 3 || job.hosts.size() > 1 || job.nodes.size() > 1 || job.has_subgroups ||
      !analysis.alarms.timer_fired) {
    return Declined{"no timer fired, or the job has fewer than three ranks, or several hosts or groups"};
  }
  std::map<std::string_view, std::vector<Alarm>> by_call;
  for (Rank rank = 0; rank < job.size(); ++rank) {
    const Report* wait = find_wait(job.ranks[rank]);
    if (wait == nullptr || analysis.fates[rank] != Fate::waiting) {
      return Declined{"some rank has no traceback that ends in a collective"};
    }
    by_call[wait->as<Raised>().call.view()].push_back({rank, wait});
  }
  const auto fewest = std::ranges::min_element(by_call, {}, [](const auto& entry) { return entry.second.size(); });
  if (by_call.size() != 2 || fewest->second.size() != 1) {
    return Declined{"no rank alone waits in another call than the rest"};
  }
  const Alarm& odd = fewest->second.front();
  const Alarm& usual = (fewest == by_call.begin() ? *by_call.rbegin() : *by_call.begin()).second.front();
  Finding finding{.basis = Basis::elimination,
                  .culprits = {odd.rank.value_or(0)},
                  .cause = Cause::collective_mismatch,
                  .indirect = true,
                  .evidence = {odd.report->source, usual.report->source}};
  finding.summary = fmt::format("{} waited in {} while all its peers waited in {}", who(job, finding.culprits),
                                name_call(*odd.report), name_call(*usual.report));
  return finding;
}

}  // namespace culprit
