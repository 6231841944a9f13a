#include "verdict/why.hpp"

#include <algorithm>

#include "rules/common/failures.hpp"
#include "util/format.hpp"

namespace culprit {
namespace {

struct Reason {
  Cause cause = Cause::unknown;
  std::string note;
  std::optional<Source> source;
};

/// Whether training went on after the error, which was then handled and is beside the point.
bool was_survived(const Analysis& analysis, const Report& error) {
  const std::vector<Alarm>& timeouts = analysis.alarms.timeouts;
  const Source* timeout = timeouts.empty() ? nullptr : &timeouts.front().report->source;
  constexpr Duration same_step = std::chrono::seconds(2);
  std::optional<std::int64_t> step_before;
  std::optional<std::int64_t> step_after;
  analysis.job.for_each<Progress>([&](std::optional<Rank>, const Report& report) {
    const bool is_after_abort =
        timeout != nullptr && (timeout->precedes(report.source) || is_later(report.source.time, timeout->time));
    const bool is_after_error =
        report.source.file == error.source.file
            ? error.source.precedes(report.source)
            : report.source.time && is_later(*report.source.time - same_step, error.source.time);
    std::optional<std::int64_t>& step = is_after_error ? step_after : step_before;
    step = is_after_abort ? step : std::max(step, std::optional(report.as<Progress>().step));
  });
  return step_after > step_before;
}

const Report* last_own_error(const std::vector<Report>& reports) {
  const Report* last = nullptr;
  for (const Report& report : reports) {
    if (is_alarm(report.event) && last != nullptr && last->source.precedes(report.source)) {
      break;
    }
    if (is_any<Raised>(report.event) && report.as<Raised>().cause) {
      last = &report;
    }
  }
  return last;
}

bool precedes_timeouts(const Analysis& analysis, const Report& error) {
  return std::ranges::none_of(analysis.alarms.timeouts,
                              [&](const Alarm& alarm) { return alarm.report->source.precedes(error.source); });
}

Reason from_error(const Report& error, std::string_view subject) {
  const Cause cause = error.as<Raised>().cause.value_or(Cause::exception);
  return {
      cause,
      fmt::format("Before that, {} {}, and lived on.", subject, describe_failure({.cause = cause, .error = &error})),
      error.source};
}

std::optional<Reason> from_last_lines(const Analysis& analysis, Rank index) {
  const RankRecord& rank = analysis.job.ranks[index];
  if (const Report* error = last_own_error(rank.reports);
      error != nullptr && precedes_timeouts(analysis, *error) && !was_survived(analysis, *error)) {
    return from_error(*error, "it");
  }
  if (const Report* stuck = first_report<WatchdogStuck>(rank.reports);
      stuck != nullptr && analysis.fates[index] == Fate::frozen) {
    return Reason{Cause::process_stall, "Its watchdog thread was stuck too.", stuck->source};
  }
  const Report* signal = first_report<DumpSignal>(rank.reports);
  for (const Report& report : rank.reports) {
    const bool is_after_signal = signal != nullptr && signal->source.precedes(report.source);
    if (is_any<Finished>(report.event) && !is_after_signal && precedes_timeouts(analysis, report)) {
      return Reason{Cause::early_exit, "It had come to the end of its work.", report.source};
    }
    // Output is buffered, so a line that follows the signal must be dated after it too.
    if (is_any<Progress>(report.event) && is_after_signal && is_later(report.source.time, signal->source.time)) {
      return Reason{Cause::straggler, "It did arrive, after the timeout had already doomed the job.", report.source};
    }
  }
  const Report* unlabelled = last_own_error(analysis.job.unattributed);
  if (unlabelled != nullptr && !rank.has_own_log && precedes_timeouts(analysis, *unlabelled) &&
      !was_survived(analysis, *unlabelled) && analysis.job.find<Progress>() != nullptr) {
    return from_error(*unlabelled, "a process that the log does not name");
  }
  return std::nullopt;
}

/// The monitor thread answers a dump signal whatever the main thread is doing, so a rank that does not is frozen or
/// gone.
Reason from_silence(const Analysis& analysis, Rank index) {
  const Job& job = analysis.job;
  const RankRecord& rank = job.ranks[index];
  if (rank.exit && rank.exit->kind == Exit::Kind::forced) {
    return {Cause::process_stall, "It ignored the launcher's SIGTERM, and had to be killed.", rank.exit->source};
  }
  if (spoke_after_timeouts(analysis, index)) {
    return {Cause::straggler, "It was still at work after the others had timed out.", rank.last_line};
  }
  const Report* store_lost = job.find<StoreLost>();
  if (index == 0 && !rank.exit && store_lost != nullptr && !analysis.alarms.timeouts.empty() &&
      is_later(analysis.alarms.timeouts.front().report->source.time, store_lost->source.time)) {
    return {Cause::killed, "The store, which it hosts, went away before the timeout.", store_lost->source};
  }
  if (job.find<DumpSignal>() == nullptr) {
    return {Cause::host_stall};
  }
  if (!rank.exit) {
    return {Cause::unknown, "It did not answer the signal to dump, so it had died or was frozen."};
  }
  if (analysis.alarms.settled) {
    return {Cause::process_stall, "It was alive, but did not answer the signal to dump."};
  }
  return {Cause::host_stall};
}

Reason find_reason(const Analysis& analysis, Rank rank) {
  if (analysis.fates[rank] == Fate::running) {
    return {Cause::collective_mismatch, "It skipped that operation and went on training."};
  }
  if (analysis.fates[rank] == Fate::left) {
    return {Cause::early_exit};
  }
  if (std::optional<Reason> reason = from_last_lines(analysis, rank)) {
    return *reason;
  }
  return analysis.fates[rank] == Fate::silent ? from_silence(analysis, rank) : Reason{Cause::host_stall};
}

}  // namespace

void explain_culprit(const Analysis& analysis, Finding& finding) {
  if (finding.culprits.empty()) {
    return;
  }
  const Rank rank = finding.culprits.front();
  const Report* stack = first_report<Stack>(analysis.job.ranks[rank].reports);
  if (stack != nullptr && !stack->as<Stack>().in_collective) {
    finding.notes.push_back(fmt::format("Its stack shows it at {}.", stack->as<Stack>().site));
    finding.evidence.push_back(stack->source);
  }
  std::optional<Reason> reason;
  if (!finding.cause) {
    reason = find_reason(analysis, rank);
  } else if (finding.cause == Cause::collective_mismatch) {
    // A rank that catches an error and skips the batch is out of step from then on.
    const Report* error = last_own_error(analysis.job.ranks[rank].reports);
    if (error != nullptr && precedes_timeouts(analysis, *error)) {
      reason = from_error(*error, "it");
      reason->cause = reason->cause == Cause::out_of_memory ? reason->cause : Cause::collective_mismatch;
    }
  }
  if (!reason) {
    return;
  }
  finding.cause = reason->cause;
  if (!reason->note.empty()) {
    finding.notes.push_back(reason->note);
  }
  if (reason->source) {
    finding.evidence.push_back(*reason->source);
  }
}

}  // namespace culprit
