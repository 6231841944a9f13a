#include "verdict/unexplained.hpp"

#include <algorithm>

#include "model/endings.hpp"
#include "util/format.hpp"

namespace culprit {

Finding describe_ending(const Analysis& analysis, Failure failure) {
  Finding finding{.cause = failure == Failure::none ? Cause::none : Cause::unknown};
  const Report* cancelled = analysis.job.find<Cancelled>();
  if (failure == Failure::none) {
    finding.summary = "no sign of failure in these files";
    return finding;
  }
  if (failure == Failure::cancelled) {
    std::string reason;
    analysis.job.for_each<Cancelled>(
        [&](std::optional<Rank>, const Report& report) { reason = std::max(reason, report.as<Cancelled>().reason); });
    reason = reason.empty() && lost_its_terminal(analysis.job) ? "SIGHUP: its terminal closed" : reason;
    finding.summary = fmt::format("the job was stopped from outside{}, and nothing shows that it was stuck",
                                  reason.empty() ? "" : " (" + reason + ")");
  } else if (failure == Failure::hang && analysis.motion.silence) {
    finding.summary =
        fmt::format("the job made no progress for {} before it was stopped; cannot tell which rank held it up",
                    describe(*analysis.motion.silence));
  } else {
    finding.summary = failure == Failure::unknown
                          ? "the job failed, and these files do not say how"
                          : "cannot tell who held the job up: the errors in these files name no rank";
  }
  if (failure == Failure::unknown && !analysis.alarms.fatal_errors.empty()) {
    const Alarm& alarm = analysis.alarms.fatal_errors.front();
    finding.summary = "the job failed, and these files do not say whose fault it was";
    finding.notes.push_back(fmt::format("{} ended in {}.",
                                        alarm.rank ? fmt::format("Rank {}", *alarm.rank) : "A process",
                                        clip(alarm.report->as<Raised>().text, 160)));
  }
  if (failure == Failure::unknown && find_failed_task(analysis.job) != nullptr) {
    finding.summary = "a task failed and Slurm ended the step; these files do not show which task, or why";
    finding.notes.emplace_back("The node in Slurm's line is the step's first, and need not be the one that failed.");
  }
  const std::vector<Alarm>& alarms = alarms_of(analysis.alarms, failure);
  for (const Report* report :
       {alarms.empty() ? nullptr : alarms.front().report, analysis.motion.last_progress, cancelled,
        analysis.job.find<WorkerExit>(), analysis.job.find<TaskExit>(), analysis.job.find<ProcessExit>(),
        failure == Failure::unknown ? analysis.job.find<UnknownAlarm>() : nullptr}) {
    if (report != nullptr) {
      finding.evidence.push_back(report->source);
    }
  }
  return finding;
}

}  // namespace culprit
