#include "assemble/merge/kernel_timeouts.hpp"

#include <set>

#include "model/endings.hpp"

namespace culprit {
namespace {

void take_traps_for_waits(std::vector<Report>& reports) {
  for (Report& report : reports) {
    if (is_any<Raised>(report.event) && report.as<Raised>().kind.may_be_trap) {
      auto& raised = report.event.edit<Raised>();
      raised.kind = {.role = Role::wait, .basis = RoleBasis::signature, .shows = Failure::watchdog_timeout};
      raised.cause.reset();
    }
  }
}

void add_timeout(std::vector<Report>& reports) {
  const Report* wait = first_report<KernelTimeout>(reports);
  if (wait != nullptr && first_report<Timeout>(reports) == nullptr) {
    Report timeout{Timeout{.unnamed = true}, wait->source};
    reports.push_back(std::move(timeout));
  }
}

}  // namespace

void settle_kernel_timeouts(Job& job) {
  // The library can be told to leave the missing rank out and go on.
  if (job.find<KernelTimeout>() == nullptr || shows_success(job)) {
    return;
  }
  std::set<Rank> awaited;
  job.for_each<KernelTimeout>([&](std::optional<Rank> rank, const Report& report) {
    const auto& wait = report.as<KernelTimeout>();
    if (wait.awaited && wait.self && rank == index_of(*wait.self)) {
      awaited.insert(index_of(*wait.awaited));
    }
  });
  bool any_placed = false;
  for (Rank rank = 0; rank < job.size(); ++rank) {
    std::vector<Report>& reports = job.ranks[rank].reports;
    const bool waited = first_report<KernelTimeout>(reports) != nullptr;
    if (waited || !awaited.contains(rank)) {
      take_traps_for_waits(reports);
    }
    add_timeout(reports);
    any_placed = any_placed || waited || std::ranges::any_of(reports, [](const Report& report) {
                   return is_any<Raised>(report.event) && report.as<Raised>().kind.role == Role::wait;
                 });
  }
  take_traps_for_waits(job.unattributed);
  if (!any_placed) {
    add_timeout(job.unattributed);
  }
}

}  // namespace culprit
