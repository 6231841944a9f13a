#include "analysis/hardware/onset.hpp"

#include <algorithm>
#include <numeric>

#include "timeline/zones.hpp"

namespace culprit {
namespace {

namespace chrono = std::chrono;

constexpr Duration usual_heartbeat = chrono::minutes(8);
// InfiniBand retries for a while before it gives up on a peer.
constexpr Duration transport_patience = chrono::minutes(2);

Onset before(LogTime noticed, Duration longest, Duration shortest) {
  return {noticed - longest, noticed - shortest, noticed};
}

std::optional<Onset> onset_of(const Analysis& analysis, const Report& report) {
  const std::optional<LogTime> time = report.source.time;
  const Duration limit = analysis.alarms.timeout.value_or(default_timeout);
  if (!time) {
    return std::nullopt;
  }
  if (const auto* timeout = report.event.get<Timeout>()) {
    return before(*time, timeout->ran_for.value_or(limit), timeout->ran_for.value_or(limit));
  }
  if (const auto* stuck = report.event.get<WatchdogStuck>()) {
    // The heartbeat monitor checks once a period, so the watchdog got stuck one to two periods earlier.
    const Duration period = stuck->period.value_or(usual_heartbeat);
    return before(*time, 2 * period, period);
  }
  if (is_any<DumpSignal>(report.event) && !analysis.alarms.comm_error_first) {
    return before(*time, limit, limit);
  }
  if (is_any<CommError, DumpSignal>(report.event)) {
    return before(*time, transport_patience, Duration::zero());
  }
  if (is_any<Cancelled>(report.event) && analysis.motion.silence) {
    return before(*time, *analysis.motion.silence, *analysis.motion.silence);
  }
  return is_fatal_error(report.event) ? std::optional(before(*time, {}, {})) : std::nullopt;
}

void keep_first(std::optional<Onset>& first, const std::optional<Onset>& other) {
  first = other && (!first || is_later(first->noticed, other->noticed)) ? other : first;
}

std::optional<Onset> by_exit(const Analysis& analysis, Rank rank) {
  const std::optional<Exit>& exit = analysis.job.ranks[rank].exit;
  if (!exit || !exit->source.time) {
    return std::nullopt;
  }
  // The launcher waits for the other workers to end before it tells of the first.
  constexpr Duration launchers_delay = chrono::seconds(35);
  if (analysis.fates[rank] == Fate::failed || !analysis.alarms.timer_fired) {
    return before(*exit->source.time, launchers_delay, Duration::zero());
  }
  // PyTorch 2.3 and older print no timestamps, so count back from the exit.
  const Duration limit = analysis.alarms.timeout.value_or(default_timeout);
  return before(*exit->source.time, limit + transport_patience, limit);
}

std::optional<Onset> by_dump(const Analysis& analysis, Rank rank) {
  const std::vector<const Operation*>& heads = analysis.waits[rank].operations;
  if (heads.empty() || !heads.front()->created || !analysis.job.ranks[rank].dump) {
    return std::nullopt;
  }
  const LogTime issued = LogTime::from_utc(*heads.front()->created);
  const Duration limit = analysis.job.ranks[rank].dump->traits.timeout.value_or(default_timeout);
  return Onset{issued, issued, issued + limit, Duration::zero()};
}

/// The log's UTC offset. Nothing unless the times differ by about a time zone, and so are the same moment.
std::optional<Duration> zone_between(const Onset& logged, const Onset& dumped) {
  const Duration difference = logged.latest - dumped.latest;
  const bool is_zone =
      chrono::abs(without_zone(difference)) < chrono::minutes(3) && chrono::abs(difference) < chrono::hours(15);
  return is_zone ? std::optional(zone_in(difference)) : std::nullopt;
}

}  // namespace

std::optional<Onset> find_onset(const Analysis& analysis, std::span<const Rank> ranks) {
  std::optional<Onset> logged;
  std::optional<Onset> ended;
  std::optional<Onset> dumped;
  for (const Rank rank : ranks) {
    for (const Report& report : analysis.job.ranks[rank].reports) {
      keep_first(logged, onset_of(analysis, report));
    }
    keep_first(analysis.fates[rank] == Fate::failed ? logged : ended, by_exit(analysis, rank));
    keep_first(dumped, by_dump(analysis, rank));
  }
  if (logged && dumped) {
    logged->zone = zone_between(*logged, *dumped);
  }
  if (logged || ended) {
    return logged ? logged : ended;
  }
  return dumped;
}

std::optional<Onset> find_onset(const Analysis& analysis) {
  std::vector<Rank> ranks(analysis.job.ranks.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  std::optional<Onset> unattributed;
  for (const Report& report : analysis.job.unattributed) {
    keep_first(unattributed, onset_of(analysis, report));
  }
  const std::optional<Onset> onset = find_onset(analysis, ranks);
  return onset ? onset : unattributed;
}

}  // namespace culprit
