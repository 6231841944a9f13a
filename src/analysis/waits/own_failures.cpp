#include "analysis/waits/own_failures.hpp"

#include <algorithm>
#include <map>

#include "model/endings.hpp"
#include "model/exit_code.hpp"
#include "timeline/order.hpp"

namespace culprit {
namespace {

bool is_teardown(const Source& source) { return source.phase == Phase::teardown; }

bool is_after_effect(const Report& report) { return is_fatal_error(report.event) && !report.as<Raised>().cause; }

bool has_own_cause(const Report& report) { return is_any<Raised>(report.event) && report.as<Raised>().cause; }

/// The cause given by a launcher's or scheduler's report on a process, if it needs no other line to explain it.
std::optional<Cause> cause_of_notice(const Event& event) {
  std::optional<int> code;
  if (const auto* process = event.get<ProcessExit>()) {
    if (process->out_of_memory || !process->code) {
      return process->out_of_memory ? Cause::out_of_memory : Cause::killed;
    }
    code = process->code;
  } else if (const auto* task = event.get<TaskExit>()) {
    if (task->out_of_memory) {
      return Cause::out_of_memory;
    }
    code = task->code;
  } else if (const auto* worker = event.get<WorkerExit>()) {
    code = worker->code;
  }
  const std::optional<int> signal = signal_of(code);
  return signal == SIGKILL || signal == SIGSEGV || signal == SIGBUS ? std::optional(Cause::killed) : std::nullopt;
}

class OwnFailureFinder {
 public:
  OwnFailureFinder(const Job& job, const Alarms& alarms)
      : job_(job), alarms_(alarms), node_waited_(job.nodes.size()), cancelled_(find_cancellation(job) != nullptr) {
    const bool has_timeouts = job.find<Timeout>() != nullptr;
    for (const RankRecord& rank : job.ranks) {
      any_exit_ = any_exit_ || own_exit(rank) != nullptr;
      for (const Report& report : rank.reports) {
        any_wait_ = any_wait_ || shows_long_wait(report.event);
        if (rank.node && (shows_long_wait(report.event) || (has_timeouts && is_any<DumpSignal>(report.event)))) {
          node_waited_[*rank.node] = true;
        }
      }
    }
    for (const Report& report : job.unattributed) {
      any_wait_ = any_wait_ || shows_long_wait(report.event);
      Unattributed& file = unattributed_[report.source.file];
      file.waited = file.waited || shows_long_wait(report.event);
      file.after_effect = file.after_effect || is_after_effect(report) || is_any<CommError, CallMismatch>(report.event);
      if (has_own_cause(report) && (file.error == nullptr || !is_fatal_error(file.error->event))) {
        file.error = &report;
      }
      any_exit_ = any_exit_ || is_any<WorkerExit, TaskExit, ProcessExit>(report.event);
      if (const auto* alarm = report.event.get<UnknownAlarm>()) {
        file.after_effect = file.after_effect || alarm->kind == UnknownAlarm::Kind::library_error;
        file.has_unknown_alarm = file.has_unknown_alarm || alarm->kind != UnknownAlarm::Kind::death;
      }
    }
  }

  std::vector<OwnFailure> find() const {
    std::vector<OwnFailure> failures;
    for (Rank rank = 0; rank < job_.size(); ++rank) {
      const RankRecord& record = job_.ranks[rank];
      std::optional<OwnFailure> failure = from_exception(record);
      failure = failure ? failure : from_exit(record);
      if (failure) {
        failure->rank = rank;
        failures.push_back(*failure);
      }
    }
    if (failures.empty()) {
      add_unattributed(failures);
    }
    return failures;
  }

 private:
  /// What the lines without a rank in one file say.
  struct Unattributed {
    const Report* error = nullptr;
    bool waited = false;
    bool after_effect = false;
    bool has_unknown_alarm = false;
  };

  Unattributed unlabelled_in(FileId file) const {
    const auto found = unattributed_.find(file);
    return found == unattributed_.end() ? Unattributed{} : found->second;
  }

  static const Exit* own_exit(const RankRecord& rank) {
    return rank.exit && rank.exit->kind == Exit::Kind::by_itself && rank.exit->code != 0 ? &*rank.exit : nullptr;
  }

  /// A launcher ends the job when a worker dies. If it waited for a timeout or a cancellation, the error was caught.
  bool was_caught(const RankRecord& rank, const Report& error) const {
    const bool was_alive = rank.exit ? rank.exit->kind != Exit::Kind::by_itself && (cancelled_ || alarms_.timer_fired)
                                     : cancelled_ && !any_exit_;
    return error.as<Raised>().presumed && error.as<Raised>().has_traceback && was_alive;
  }

  std::optional<OwnFailure> from_exception(const RankRecord& rank) const {
    const auto error = std::ranges::find_if(rank.reports, [&](const Report& report) {
      return is_fatal_error(report.event) && has_own_cause(report) && !was_caught(rank, report);
    });
    // A node's launcher shows the order better than a file does, which may be several nodes' logs concatenated.
    const bool launcher_knows = rank.node && own_exit(rank) != nullptr;
    if (error == rank.reports.end() || (!launcher_knows && is_teardown(error->source))) {
      return std::nullopt;
    }
    bool alarmed_later = false;
    for (const Report& report : rank.reports) {
      if (is_alarm(report.event) || is_after_effect(report)) {
        if (!error->source.precedes(report.source)) {
          return std::nullopt;
        }
        alarmed_later = true;
      }
    }
    if (!alarmed_later && own_exit(rank) != nullptr && rank.node && node_waited_[*rank.node]) {
      return std::nullopt;
    }
    return OwnFailure{
        .cause = error->as<Raised>().cause.value_or(Cause::exception),
        .error = &*error,
        .exit = alarmed_later ? nullptr : own_exit(rank),
        .certain = !error->as<Raised>().kind.may_be_trap || !unlabelled_in(error->source.file).has_unknown_alarm};
  }

  /// For an exit that should have come with a message.
  static Cause cause_of_exit(const OwnFailure& failure, bool is_abort) {
    if (failure.error != nullptr) {
      return failure.error->as<Raised>().cause.value_or(failure.cause);
    }
    return is_abort && failure.certain ? failure.cause : Cause::unknown;
  }

  std::optional<OwnFailure> from_exit(const RankRecord& rank) const {
    const Exit* exit = own_exit(rank);
    const bool knew_of_trouble = std::ranges::any_of(rank.reports, [](const Report& report) {
      return is_worker_error(report.event) || is_any<UnknownAlarm>(report.event);
    });
    if (exit == nullptr || knew_of_trouble || (rank.node ? node_waited_[*rank.node] : is_teardown(exit->source)) ||
        soon_follows_timeout(alarms_, exit->source)) {
      return std::nullopt;
    }
    const Unattributed unlabelled = unlabelled_in(exit->source.file);
    const std::optional<int> signal = signal_of(exit->code);
    if (signal == SIGINT || (signal == SIGTERM && cancelled_)) {
      return std::nullopt;
    }
    OwnFailure failure{.cause = signal ? Cause::killed : Cause::exception, .exit = exit};
    // A process prints its own error before it aborts or exits with a code. Other signals leave it no time to.
    const bool would_have_spoken = exit->code && (!signal || signal == SIGABRT);
    if (!exit->code || exit->out_of_memory) {
      failure.cause = exit->out_of_memory ? Cause::out_of_memory : Cause::killed;
    }
    if (would_have_spoken) {
      const auto own = std::ranges::find_if(rank.reports, has_own_cause);
      failure.error = own != rank.reports.end() && !signal ? &*own : unlabelled.error;
      if (failure.error != nullptr && signal && !is_fatal_error(failure.error->event)) {
        failure.error = nullptr;
      }
      const bool error_came_first = failure.error != nullptr && !is_teardown(failure.error->source);
      if ((unlabelled.waited || unlabelled.after_effect) && !error_came_first) {
        return std::nullopt;
      }
      // Where some unlabelled errors are after-effects, any of the ranks that exited may have printed either sort.
      failure.certain = ((rank.has_error_log && !unlabelled.has_unknown_alarm) || failure.error != nullptr) &&
                        (!unlabelled.after_effect || is_alone(*exit));
      failure.cause = cause_of_exit(failure, signal.has_value());
    }
    return failure;
  }

  bool is_alone(const Exit& exit) const {
    return std::ranges::none_of(job_.ranks, [&](const RankRecord& other) {
      return own_exit(other) != nullptr && own_exit(other) != &exit && other.exit->source.file == exit.source.file;
    });
  }

  void add_unattributed(std::vector<OwnFailure>& failures) const {
    for (const auto& [file, unlabelled] : unattributed_) {
      const Report* error = unlabelled.error;
      if (error != nullptr && is_fatal_error(error->event) && !any_wait_ && !is_teardown(error->source) &&
          !was_caught({}, *error)) {
        failures.push_back({.cause = error->as<Raised>().cause.value_or(Cause::exception), .error = error});
      }
    }
    // An out-of-memory kill explains more than the exit code that follows from it.
    for (const Cause wanted : {Cause::out_of_memory, Cause::killed}) {
      for (const Report& report : job_.unattributed) {
        if (failures.empty() && !any_wait_ && !is_teardown(report.source) && cause_of_notice(report.event) == wanted) {
          failures.push_back({.cause = wanted, .notice = &report});
        }
      }
    }
  }

  const Job& job_;
  const Alarms& alarms_;
  std::vector<bool> node_waited_;
  std::map<FileId, Unattributed> unattributed_;
  bool cancelled_;
  bool any_wait_ = false;
  bool any_exit_ = false;
};

}  // namespace

std::vector<OwnFailure> find_own_failures(const Job& job, const Alarms& alarms) {
  return OwnFailureFinder(job, alarms).find();
}

}  // namespace culprit
