#include "model/endings.hpp"

#include <csignal>

namespace culprit {

bool shows_success(const Job& job) {
  bool found = false;
  job.for_each<Finished>(
      [&](std::optional<Rank>, const Report& report) { found = found || shows_success(report.event); });
  return found;
}

const Report* find_launcher_error(const Job& job) {
  const Report* found = nullptr;
  for (const Report& report : job.unattributed) {
    const auto* launcher = report.event.get<LauncherError>();
    if (launcher != nullptr && report.source.phase == Phase::incident &&
        (found == nullptr || (launcher->error.cause && !found->as<LauncherError>().error.cause))) {
      found = &report;
    }
  }
  return found != nullptr && !shows_success(job) ? found : nullptr;
}

bool outlived_its_store(const Job& job) {
  constexpr int most_in_a_healthy_job = 3;
  const auto keeps_missing_it = [](const RankRecord& rank) {
    return std::ranges::count_if(rank.reports, [](const Report& report) {
             return is_any<StoreLost>(report.event) && report.as<StoreLost>().host.empty();
           }) > most_in_a_healthy_job;
  };
  return job.may_have<StoreLost>() && std::ranges::any_of(job.ranks, keeps_missing_it) &&
         job.find<Finished>() == nullptr;
}

bool lost_its_terminal(const Job& job) {
  return std::ranges::any_of(job.unattributed, [](const Report& report) {
    return is_any<Cancelled>(report.event) && report.as<Cancelled>().signal == SIGHUP;
  });
}

const Report* find_failed_task(const Job& job) {
  const auto found = std::ranges::find_if(job.unattributed, [](const Report& report) {
    return is_any<Cancelled>(report.event) && report.as<Cancelled>().is_for_failed_task();
  });
  return found != job.unattributed.end() ? &*found : nullptr;
}

const Report* find_cancellation(const Job& job) {
  return find_failed_task(job) == nullptr ? job.find<Cancelled>() : nullptr;
}

}  // namespace culprit
