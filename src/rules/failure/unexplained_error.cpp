// Something went wrong, and nothing says how. This is what keeps a dead job from being called healthy.

#include <algorithm>

#include "model/endings.hpp"
#include "rules/common/finding.hpp"

namespace culprit {
namespace {

bool tells_of_bad_exit(const Report& report) {
  const auto* process = report.event.get<ProcessExit>();
  const auto* ras = report.event.get<RasLine>();
  return is_any<WorkerExit, TaskExit, WorkerStuck>(report.event) || (process != nullptr && process->code != 0) ||
         (ras != nullptr && !ras->launched);
}

bool ends_in_unknown_alarm(const Job& job) {
  bool found = false;
  job.for_each<UnknownAlarm>([&](std::optional<Rank>, const Report& report) {
    found = found || report.as<UnknownAlarm>().kind != UnknownAlarm::Kind::about_a_rank;
  });
  return found && !shows_success(job);
}

bool shows_an_error(const Analysis& analysis) {
  const Job& job = analysis.job;
  // A blank dump means that PyTorch tried to dump after a failure.
  return find_failed_task(job) != nullptr || find_launcher_error(job) != nullptr || outlived_its_store(job) ||
         ends_in_unknown_alarm(job) || !analysis.own_failures.empty() || (job.recorder_was_off && job.ranks.empty()) ||
         std::ranges::any_of(job.unattributed, tells_of_bad_exit) || !analysis.alarms.fatal_errors.empty() ||
         std::ranges::any_of(job.ranks,
                             [](const RankRecord& rank) { return rank.exit && rank.exit->code.value_or(0) != 0; });
}

}  // namespace

Outcome<FailureFinding> check_unexplained_error(const Analysis& analysis, const Finding* /*culprit*/) {
  if (shows_an_error(analysis)) {
    return FailureFinding{Failure::unknown, "an error or a bad exit stands at the end of the job"};
  }
  return Declined{"no error or bad exit stands at the end of the job"};
}

}  // namespace culprit
