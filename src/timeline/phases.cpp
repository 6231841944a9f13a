#include "timeline/phases.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "model/exit_code.hpp"
#include "timeline/snapshots.hpp"
#include "timeline/survival.hpp"

namespace culprit {
namespace {

template <typename Predicate>
bool any_event(const AttemptLogs& logs, Predicate holds) {
  return std::ranges::any_of(logs, [&](const AttributedLog& log) { return log.any(holds); });
}

bool begins_teardown(const Event& event) {
  const auto* raised = event.get<Raised>();
  return shows_long_wait(event) || is_any<Cancelled>(event) ||
         (raised != nullptr && raised->fatal && raised->kind.shows == Failure::watchdog_timeout);
}

void mark_teardown(AttributedLog& log) {
  std::optional<std::uint64_t> first;
  // Slurm cancels a job that lost a node, and logs the two in either order, so the node failure is not teardown.
  bool has_waited = false;
  // It also cancels a job whose task failed, and that task's last lines may come later still.
  const bool task_failed = log.has_kind(is_any<Cancelled>) && log.any([](const Event& event) {
    const auto* cancelled = event.get<Cancelled>();
    return cancelled != nullptr && cancelled->is_for_failed_task();
  });
  for (AttributedLine& line : log.lines) {
    if (line.phase == Phase::incident && first && line.observation->line > first && !is_alarm(line.kind()) &&
        (has_waited || !is_any<NodeFailure>(line.kind()))) {
      line.phase = Phase::teardown;
    }
    has_waited = has_waited || shows_long_wait(line.kind());
    first = !first && begins_teardown(line.event()) && !(task_failed && is_any<Cancelled>(line.kind()))
                ? line.observation->line
                : first;
  }
}

/// torchrun's summary comes after its workers have ended, so unlabelled lines after the last one are the batch
/// script's. But a worker's log may have been pasted there, so an error stays if nothing else explains the exit.
void mark_epilogue(AttributedLog& log, bool has_other_errors) {
  const auto is_exit = [](const AttributedLine& line) { return is_any<WorkerExit>(line.kind()); };
  const auto reversed = std::views::reverse(log.lines);
  const auto summary = std::ranges::find_if(reversed, is_exit);
  if (summary == reversed.end() || summary->get<WorkerExit>()->notice != WorkerExit::Notice::root_cause) {
    return;
  }
  const bool is_explained = has_other_errors || signal_of(summary->get<WorkerExit>()->code) ||
                            std::any_of(summary, reversed.end(), [](const AttributedLine& line) {
                              return line.is_worker_error() || is_any<Raised>(line.kind());
                            });
  for (AttributedLine& line : std::ranges::subrange(reversed.begin(), summary)) {
    if (!line.rank && !line.local &&
        (is_any<Finished, Progress>(line.kind()) || (is_explained && is_any<Raised>(line.kind())))) {
      line.phase = Phase::epilogue;
    }
  }
}

/// Marks progress bars as survived if there are step lines, unless the bar is dated after the last of those.
void leave_bars_behind(AttemptLogs& logs) {
  bool has_steps = false;
  std::optional<LogTime> last_step;
  for_each_line_of<Progress>(logs, [&](const AttributedLog&, const AttributedLine& line, const Progress& progress) {
    if (!progress.is_bar) {
      has_steps = true;
      last_step = later_of(last_step, line.observation->time);
    }
  });
  for_each_line_of<Progress>(logs, [&](const AttributedLog&, AttributedLine& line, const Progress& progress) {
    if (has_steps && progress.is_bar && !is_later(line.observation->time, last_step)) {
      line.phase = Phase::survived;
    }
  });
}

/// Hydra and others print an uncaught error themselves. If nothing else shows how the job ended, and the log with its
/// progress stops at a traceback, that error ended the job.
void mark_last_errors(AttemptLogs& logs) {
  // An experiment tracker's summary may follow the traceback.
  constexpr std::uint64_t longest_footer = 200;
  if (any_event(logs, [](const Event& event) { return is_worker_error(event) || is_launcher_ending(event); })) {
    return;
  }
  const bool finished = any_event(logs, [](const Event& event) { return shows_success(event); });
  const bool has_progress = finished || any_event(logs, is_any<Progress>);
  for (AttributedLog& log : logs) {
    if (log.lines.empty() ||
        (has_progress && log.lines.back().observation->steps_so_far == 0 && (log.owner || finished))) {
      continue;
    }
    const Observation& last = *log.lines.back().observation;
    std::set<std::optional<Rank>> ended;
    bool exited = false;
    for (AttributedLine& line : std::views::reverse(log.lines)) {
      const Observation& observation = *line.observation;
      if (shows_success(line.event()) || observation.line + longest_footer < last.line ||
          (observation.time && last.time && is_pause(*last.time - *observation.time, {}))) {
        break;
      }
      const auto* raised = line.get<Raised>();
      exited = exited || is_any<Finished>(line.kind());
      const bool was_caught = raised != nullptr && (raised->logged == Raised::Logged::as_warning ||
                                                    (exited && raised->logged == Raised::Logged::as_error));
      line.ends_the_job = raised != nullptr && raised->has_traceback && !was_caught && ended.insert(line.rank).second;
    }
  }
}

}  // namespace

void mark_phases(AttemptLogs& logs, Job& job, unsigned threads) {
  mark_survived(logs, job, threads);
  leave_bars_behind(logs);
  leave_snapshots_behind(logs);
  const auto with_errors = std::ranges::count_if(logs, [](const AttributedLog& log) { return log.has_worker_error(); });
  parallel_each(logs, threads, [&](AttributedLog& log) {
    mark_epilogue(log, with_errors > (log.has_worker_error() ? 1 : 0));
    mark_teardown(log);
  });
  mark_last_errors(logs);
}

}  // namespace culprit
