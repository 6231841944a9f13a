#include "analysis/hardware/kernel_clock.hpp"

#include <algorithm>

#include "analysis/hardware/xids.hpp"
#include "timeline/zones.hpp"

namespace culprit {
namespace {

namespace chrono = std::chrono;
using When = HostSign::When;

using HalfHours = chrono::duration<std::int64_t, std::ratio<1800>>;

// A GPU can fail a while before its peers issue the operation that they time out in, and its driver can take a while
// to say so. `dmesg -T` drifts too.
constexpr Duration lead_in = chrono::minutes(2);
constexpr Duration drivers_delay = chrono::minutes(1);
constexpr Duration clock_slack = chrono::seconds(3);
constexpr Duration aftermath = chrono::minutes(10);

// The margins for guessing a time zone are far tighter, because every zone is tried.
constexpr Duration zone_lead_in = chrono::seconds(15);
constexpr Duration zone_delay = chrono::seconds(25);

bool is_between(LogTime time, LogTime from, LogTime to) { return !is_later(from, time) && !is_later(time, to); }

bool has_pid_of_job(const HostView& view, const KernelEvent& event) {
  const std::optional<Rank> rank = event.pid ? view.owner(event.bus, event.pid) : std::nullopt;
  return rank && view.job.ranks[*rank].pid == event.pid;
}

bool is_teardown(const KernelEvent& event) {
  return event.kind == KernelEvent::Kind::xid && is_teardown_xid(event.code.value_or(0));
}

}  // namespace

KernelClock::KernelClock(const HostView& view, const HostFacts& log) : view_(view) {
  if (!view.onset) {
    return;
  }
  const Onset& onset = *view.onset;
  for (const KernelEvent& event : log.events) {
    if (event.zone && onset.zone) {
      shift_ = *event.zone - *onset.zone;
      return;
    }
    // A line with one of the job's pids was written while the job ran, and most likely as it failed or ended.
    if (!has_pid_of_job(view, event) || event.kind == KernelEvent::Kind::blocked_task) {
      continue;
    }
    const LogTime moment = is_teardown(event) ? onset.noticed : onset.latest;
    if (event.time && chrono::abs(*event.time - moment) < widest_zone) {
      const bool fits_as_it_is = place_in_job(view, *event.time).has_value();
      shift_ = fits_as_it_is ? Duration::zero() : chrono::round<HalfHours>(*event.time - moment);
    } else if (!event.time && event.uptime && (!booted_ || is_teardown(event)) &&
               (is_teardown(event) || sign_of_xid(event.code.value_or(0), event.fatal, ""))) {
      booted_ = (is_teardown(event) ? view.host.last_stamp.value_or(moment) : moment) - *event.uptime;
    }
  }
}

std::optional<LogTime> KernelClock::time_of(const KernelEvent& event) const {
  if (event.time) {
    return *event.time - shift();
  }
  // LogTime wraps around after a year, so a very old event could seem to fall within the job.
  return booted_ && event.uptime && *event.uptime < chrono::days(360) ? std::optional(*booted_ + *event.uptime)
                                                                      : std::nullopt;
}

std::optional<Duration> KernelClock::fit_zone(const KernelEvent& event) const {
  if (is_set() || !event.time || !view_.onset) {
    return std::nullopt;
  }
  const Onset& onset = *view_.onset;
  const Duration zone = chrono::round<HalfHours>(*event.time - onset.latest);
  const LogTime time = *event.time - zone;
  const bool fits = is_between(time, onset.earliest - zone_lead_in, onset.latest + zone_delay) &&
                    !is_later(time, onset.noticed + clock_slack);
  // If the kernel log states its zone, the job's logs are in that zone or in UTC, as in a container.
  return fits && zone != Duration::zero() && event.zone.value_or(zone) == zone && chrono::abs(zone) < widest_zone
             ? std::optional(zone)
             : std::nullopt;
}

double chance_of_fitting(const Onset& onset) {
  return chrono::duration<double>(onset.latest - onset.earliest + zone_lead_in + zone_delay) / HalfHours(1);
}

std::optional<When> place_in_job(const HostView& view, LogTime time) {
  const std::optional<LogTime> began = view.host.first_stamp;
  if (!view.onset) {
    const std::optional<LogTime> ended = view.host.last_stamp;
    return began && ended && is_between(time, *began, *ended) ? std::optional(When::nearby) : std::nullopt;
  }
  const Onset& onset = *view.onset;
  // The first stamp is the job's start only if it comes before the trouble; some logs date nothing but their errors.
  const bool knows_start = is_later(onset.earliest, began);
  if (knows_start && is_later(began, time + clock_slack)) {
    return is_later(onset.earliest - lead_in, time) ? std::nullopt : std::optional(When::nearby);
  }
  // A crash and its Xid come together, and either may be stamped first.
  const LogTime end = onset.noticed == onset.latest ? onset.noticed + clock_slack : onset.noticed;
  if (is_between(time, onset.earliest - lead_in, end)) {
    return is_later(time, onset.latest + drivers_delay) ? When::wait : When::onset;
  }
  const LogTime from = knows_start && began ? *began : onset.earliest - aftermath;
  return is_between(time, from, onset.noticed + aftermath) ? std::optional(When::nearby) : std::nullopt;
}

}  // namespace culprit
