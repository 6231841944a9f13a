// Aligns a kernel log's clock with the job's. docs/hosts.md gives the method.
#pragma once

#include <optional>

#include "analysis/hardware/host_view.hpp"

namespace culprit {

class KernelClock {
 public:
  KernelClock(const HostView& view, const HostFacts& log);

  /// The event's time by the job's clock; nothing if it has only an uptime and the boot time is unknown.
  std::optional<LogTime> time_of(const KernelEvent& event) const;

  /// Whether the zone is known. If not, time_of() takes the two zones for the same.
  bool is_set() const { return shift_.has_value(); }
  Duration shift() const { return shift_.value_or(Duration::zero()); }

  /// The time zone shift that would put the event at the moment of the fault, if there is one.
  std::optional<Duration> fit_zone(const KernelEvent& event) const;

 private:
  const HostView& view_;
  std::optional<Duration> shift_;
  std::optional<LogTime> booted_;
};

/// How likely it is that an unrelated event fits some zone.
double chance_of_fitting(const Onset& onset);

/// Nothing for a time well outside the job.
std::optional<HostSign::When> place_in_job(const HostView& view, LogTime time);

}  // namespace culprit
