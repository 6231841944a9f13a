#include "assemble/merge/unknown_waits.hpp"

#include <algorithm>

namespace culprit {
namespace {

/// An error that matches a signature is known to end the wait. Any other must be fatal, as a caught one may be retried.
bool is_wait(const Report& report) {
  const auto* raised = report.event.get<Raised>();
  return raised != nullptr && raised->kind.role == Role::wait &&
         (raised->fatal || raised->kind.basis == RoleBasis::signature);
}

Report as_alarm(const Report& wait) {
  const ErrorKind& kind = wait.as<Raised>().kind;
  if (kind.shows == Failure::watchdog_timeout) {
    return {Timeout{.unnamed = true, .guessed = kind.basis == RoleBasis::words}, wait.source};
  }
  return {CommError{.remote = true, .peer_closed = true}, wait.source};
}

bool has_alarm(const std::vector<Report>& reports) {
  return std::ranges::any_of(
      reports, [](const Report& report) { return is_alarm(report.event) && !is_any<DumpSignal>(report.event); });
}

/// An error that mentions a timeout was about something else if every other rank then timed out in a collective.
bool was_waited_for(const Job& job, const RankRecord& rank, const Report& error) {
  return error.as<Raised>().kind.basis == RoleBasis::words && error.source.phase == Phase::incident && job.size() > 2 &&
         std::ranges::all_of(job.ranks, [&](const RankRecord& other) {
           return &other == &rank || first_report<Timeout>(other.reports) != nullptr;
         });
}

}  // namespace

void settle_unknown_waits(Job& job) {
  std::vector<std::pair<RankRecord*, Report*>> waits;
  for (RankRecord& rank : job.ranks) {
    const auto wait = std::ranges::find_if(rank.reports, is_wait);
    if (wait != rank.reports.end() && !has_alarm(rank.reports)) {
      waits.emplace_back(&rank, &*wait);
    }
  }
  if (waits.size() == 1 && was_waited_for(job, *waits.front().first, *waits.front().second)) {
    auto& raised = waits.front().second->event.edit<Raised>();
    raised.kind = {};
    raised.cause = Cause::exception;
    return;
  }
  const bool is_explained =
      job.find<Timeout>() != nullptr || job.find<CommError>() != nullptr || job.find<SetupTimeout>() != nullptr;
  for (const auto& [rank, wait] : waits) {
    rank->reports.push_back(as_alarm(*wait));
  }
  // If some ranks are known to have waited, an unlabelled error is most likely a copy of theirs.
  for (std::size_t index = 0, count = job.unattributed.size(); waits.empty() && !is_explained && index < count;
       ++index) {
    if (is_wait(job.unattributed[index])) {
      job.unattributed.push_back(as_alarm(job.unattributed[index]));
    }
  }
}

}  // namespace culprit
