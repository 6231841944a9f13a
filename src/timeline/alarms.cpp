#include "timeline/alarms.hpp"

#include <algorithm>
#include <tuple>

#include "timeline/zones.hpp"

namespace culprit {
namespace {

/// Within one second, the order in a file decides. Between files only timestamps can, and their time zones may differ.
void sort_by_time(std::vector<Alarm>& alarms) {
  std::ranges::stable_sort(
      alarms, {}, [](const Alarm& alarm) { return std::pair(alarm.report->source.file, alarm.report->source.line); });
  const auto dated =
      std::ranges::find_if(alarms, [](const Alarm& alarm) { return alarm.report->source.time.has_value(); });
  const std::optional<LogTime> origin = dated == alarms.end() ? std::nullopt : dated->report->source.time;
  std::vector<std::tuple<Duration, std::size_t, Rank, std::size_t>> keys;
  std::size_t place_in_file = 0;
  for (std::size_t i = 0; i < alarms.size(); ++i) {
    const Source& source = alarms[i].report->source;
    place_in_file = i > 0 && alarms[i - 1].report->source.file == source.file ? place_in_file + 1 : 0;
    keys.emplace_back(source.time && origin ? *source.time - *origin : Duration::max(), place_in_file,
                      alarms[i].rank.value_or(max_world_size), i);
  }
  std::ranges::sort(keys);
  std::vector<Alarm> sorted;
  sorted.reserve(keys.size());
  for (const auto& key : keys) {
    sorted.push_back(alarms[std::get<3>(key)]);
  }
  alarms = std::move(sorted);
}

/// Each rank's first report of these kinds that `passes`, and all that have no rank.
template <typename... Kinds>
std::vector<Alarm> collect(const Job& job, bool (*passes)(const Event&) = nullptr) {
  std::vector<Alarm> alarms;
  if (!job.may_have<Kinds...>()) {
    return alarms;
  }
  const auto wanted = [&](const Event& event) {
    return is_any<Kinds...>(event) && (passes == nullptr || passes(event));
  };
  for (Rank rank = 0; rank < job.size(); ++rank) {
    const std::vector<Report>& reports = job.ranks[rank].reports;
    const auto first = std::ranges::find_if(reports, [&](const Report& report) { return wanted(report.event); });
    if (first != reports.end()) {
      alarms.push_back({rank, &*first});
    }
  }
  for (const Report& report : job.unattributed) {
    if (wanted(report.event)) {
      alarms.push_back({std::nullopt, &report});
    }
  }
  sort_by_time(alarms);
  return alarms;
}

bool comes_before(const Source& a, const Source& b) {
  return a.time && b.time && a.time != b.time ? is_later(b.time, a.time) : a.precedes(b);
}

bool follows_own_alarm(const Job& job, const Alarm& alarm) {
  return alarm.rank && std::ranges::any_of(job.ranks[*alarm.rank].reports, [&](const Report& report) {
           return is_alarm(report.event) && !comes_before(alarm.report->source, report.source);
         });
}

/// Ranks that are stopped one by one see one another's connections close.
bool precedes_cancellation(const Job& job, const Alarm& alarm, const Report& cancelled) {
  const std::optional<Exit>& exit = alarm.rank ? job.ranks[*alarm.rank].exit : std::nullopt;
  return comes_before(alarm.report->source, cancelled.source) || (exit && exit->kind == Exit::Kind::by_itself);
}

/// A Gloo rank closes its connections as it times out, and its peers can log that before it logs its own timeout.
bool comm_error_came_first(const Alarms& alarms) {
  if (alarms.comm_errors.empty() || alarms.timeouts.empty()) {
    return !alarms.comm_errors.empty();
  }
  const Report& timeout = *alarms.timeouts.front().report;
  const Source& error = alarms.comm_errors.front().report->source;
  constexpr Duration time_to_print = std::chrono::seconds(5);
  return timeout.as<Timeout>().unnamed ? error.time && is_later(timeout.source.time, *error.time + time_to_print)
                                       : comes_before(error, timeout.source);
}

/// The monitor notices a stuck watchdog after one or two periods, which often settles the order without any clock.
bool stuck_before_timeout(const Alarms& alarms) {
  if (alarms.stuck_watchdogs.empty() || alarms.timeouts.empty()) {
    return !alarms.stuck_watchdogs.empty();
  }
  const Report& stuck = *alarms.stuck_watchdogs.front().report;
  const Report& timeout = *alarms.timeouts.front().report;
  const std::optional<Duration> period = stuck.as<WatchdogStuck>().period;
  if (period && alarms.timeout && 2 * *period <= *alarms.timeout) {
    return true;
  }
  if (stuck.source.time && timeout.source.time && stuck.source.file != timeout.source.file) {
    const Duration lead = *timeout.source.time - *stuck.source.time;
    return without_zone_beyond(lead, std::chrono::minutes(30)) > Duration::zero();
  }
  return comes_before(stuck.source, timeout.source);
}

std::optional<Duration> find_timeout(const Job& job, const Alarms& alarms) {
  for (const Alarm& alarm : alarms.timeouts) {
    if (const std::optional<Duration> ran_for = alarm.report->as<Timeout>().ran_for) {
      return ran_for;
    }
  }
  for (const RankRecord& rank : job.ranks) {
    if (rank.dump && rank.dump->traits.timeout) {
      return rank.dump->traits.timeout;
    }
  }
  return std::nullopt;
}

/// True if, on each node, the timeout reports had stopped well before the launcher began to stop its workers.
bool reporting_settled(const Job& job) {
  constexpr Duration least_margin = std::chrono::seconds(5);
  bool measured = false;
  for (const Node& node : job.nodes) {
    std::optional<LogTime> first;
    std::optional<LogTime> last;
    std::optional<LogTime> ended;
    for (const Rank index : node.ranks) {
      const RankRecord& rank = job.ranks[index];
      if (const Report* timeout = first_report<Timeout>(rank.reports)) {
        first = earlier_of(first, timeout->source.time);
        last = later_of(last, timeout->source.time);
      }
      ended = rank.exit ? earlier_of(ended, rank.exit->source.time) : ended;
    }
    if (first && last && ended) {
      if (*ended - *last < std::max(least_margin, *last - *first)) {
        return false;
      }
      measured = true;
    }
  }
  return measured;
}

/// A backend that records through a hook dumps on any failure, and tells the other ranks to dump too.
bool dumped_for_own_error(const Job& job) {
  return job.may_have<Raised>() && std::ranges::any_of(job.ranks, [](const RankRecord& rank) {
           const Report* dump = first_report<DumpSignal>(rank.reports);
           return dump != nullptr && dump->as<DumpSignal>().trigger == DumpSignal::Trigger::own_failure &&
                  std::ranges::any_of(rank.reports, [](const Report& report) {
                    return is_fatal_error(report.event) && report.as<Raised>().cause;
                  });
         });
}

bool any_operation_timed_out(const Job& job) {
  return std::ranges::any_of(
      job.ranks, [](const RankRecord& rank) { return std::ranges::any_of(rank.operations, &Operation::timed_out); });
}

}  // namespace

const std::vector<Alarm>& alarms_of(const Alarms& alarms, Failure failure) {
  if (failure == Failure::heartbeat_stall) {
    return alarms.stuck_watchdogs;
  }
  if (failure == Failure::init_timeout) {
    return alarms.setup_timeouts;
  }
  if (alarms.comm_error_first) {
    return alarms.comm_errors;
  }
  return alarms.timeouts.empty() && failure != Failure::none ? alarms.fatal_errors : alarms.timeouts;
}

Alarms find_alarms(const Job& job) {
  Alarms alarms{.timeouts = collect<Timeout>(job),
                .comm_errors = collect<CommError, PeerError, CallMismatch>(job),
                .setup_timeouts = collect<SetupTimeout>(job),
                .stuck_watchdogs = collect<WatchdogStuck>(job),
                .fatal_errors = collect<Raised>(job, is_fatal_error)};
  // NCCL warns of closed connections at many a clean shutdown, so they count only once PyTorch has raised.
  const bool raised = job.find<CommError>() != nullptr || job.find<CallMismatch>() != nullptr;
  if (!raised && alarms.timeouts.empty() && alarms.stuck_watchdogs.empty()) {
    alarms.comm_errors.clear();
  }
  std::erase_if(alarms.comm_errors, [&](const Alarm& alarm) { return !raised && follows_own_alarm(job, alarm); });
  if (const Report* cancelled = job.find<Cancelled>()) {
    std::erase_if(alarms.comm_errors,
                  [&](const Alarm& alarm) { return !precedes_cancellation(job, alarm, *cancelled); });
  }
  std::erase_if(alarms.stuck_watchdogs, [&](const Alarm& alarm) { return follows_own_alarm(job, alarm); });
  alarms.timeout = find_timeout(job, alarms);
  alarms.comm_error_first = comm_error_came_first(alarms);
  alarms.watchdog_stuck_first = !alarms.comm_error_first && stuck_before_timeout(alarms);
  // A dump signal follows a timeout or an error, though the log of the rank that sent it may be missing.
  const bool signalled =
      (job.find<DumpSignal>() != nullptr && !dumped_for_own_error(job)) || job.find<FailedWork>() != nullptr;
  const bool launcher_gave_up = std::ranges::any_of(job.unattributed, [](const Report& report) {
    const auto* launcher = report.event.get<LauncherError>();
    return launcher != nullptr && launcher->error.kind.basis == RoleBasis::signature &&
           launcher->error.kind.shows == Failure::watchdog_timeout;
  });
  alarms.timer_fired =
      !alarms.timeouts.empty() || !alarms.setup_timeouts.empty() || launcher_gave_up ||
      (alarms.comm_errors.empty() && alarms.stuck_watchdogs.empty() && (signalled || any_operation_timed_out(job)));
  alarms.settled = reporting_settled(job);
  return alarms;
}

}  // namespace culprit
