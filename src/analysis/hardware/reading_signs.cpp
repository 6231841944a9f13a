// The signs in the output of the hosts' tools. One reading of a counter shows history; only a change shows this job.

#include <algorithm>
#include <map>
#include <set>

#include "analysis/hardware/host_view.hpp"
#include "analysis/hardware/xids.hpp"
#include "timeline/zones.hpp"
#include "util/format.hpp"

namespace culprit {
namespace {

namespace chrono = std::chrono;
using Kind = HostSign::Kind;
using When = HostSign::When;
using Metric = Reading::Metric;

/// When a change between two readings happened, relative to the job. Undated readings are assumed to bracket the job.
std::optional<When> place_change(const HostView& view, std::optional<LogTime> before, std::optional<LogTime> after) {
  const std::optional<LogTime> moment = view.onset ? view.onset->latest : view.host.last_stamp;
  if (moment && after && chrono::abs(*after - *moment) > widest_zone) {
    return std::nullopt;
  }
  if (view.host.ranks.empty()) {
    return When::unplaced;
  }
  if (!view.onset) {
    return When::nearby;
  }
  const bool is_too_early = is_later(view.onset->earliest - chrono::minutes(2), after);
  const bool is_too_late = is_later(before, view.onset->noticed);
  // Readings that are hours apart, or from long after, take in other jobs too.
  const bool is_loose = is_later(view.host.first_stamp.value_or(view.onset->earliest) - chrono::hours(1), before) ||
                        is_later(after, view.onset->noticed + chrono::hours(1));
  return is_too_early || is_too_late || is_loose ? When::nearby : When::span;
}

std::optional<HostSign> describe_alert(const Series& series) {
  switch (static_cast<Reading::Alert>(series.at(0).counter)) {
    case Reading::Alert::reset_required:
    case Reading::Alert::reset_action:
      return sign_of_recovery(RecoveryAction::reset, "nvidia-smi");
    case Reading::Alert::reboot_action:
      return sign_of_recovery(RecoveryAction::reboot, "nvidia-smi");
    case Reading::Alert::failed_remap:
      return HostSign{.kind = Kind::gpu_error, .what = "failed to remap a row of its memory"};
  }
  return std::nullopt;
}

std::optional<HostSign> describe_change(const Series& series, std::int64_t before, std::int64_t after) {
  const std::int64_t growth = after - before;
  if (series.metric == Metric::last_xid && growth != 0) {
    return sign_of_xid(static_cast<int>(std::min<std::int64_t>(after, 999)), false, "reported");
  }
  if (growth <= 0) {
    return std::nullopt;
  }
  switch (series.metric) {
    case Metric::needs_reset:
      return describe_alert(series);
    case Metric::memory_errors:
      return HostSign{.kind = Kind::gpu_error, .what = "counted a new uncorrectable memory error"};
    case Metric::nvlink_errors:
      return HostSign{.kind = Kind::nvlink_noise, .what = fmt::format("counted {} new NVLink errors", growth)};
    case Metric::symbol_errors:
      return HostSign{.kind = Kind::port_noise,
                      .what = fmt::format("counted {} new symbol errors on InfiniBand port {}", growth, series.device)};
    case Metric::port_down:
    case Metric::times_down:
      return HostSign{.kind = Kind::link_down,
                      .what = fmt::format("lost the link of InfiniBand port {}", series.device),
                      .recovered = series.metric == Metric::times_down};
    default:
      return std::nullopt;
  }
}

std::optional<HostSign> find_change(const HostView& view, const Series& series) {
  std::optional<HostSign> best;
  for (std::size_t index = 1; index < series.readings.size(); ++index) {
    const Reading& before = series.at(index - 1);
    std::optional<HostSign> sign = describe_change(series, before.value, series.at(index).value);
    const std::optional<When> when = sign ? place_change(view, before.until, series.at(index).time) : std::nullopt;
    if (sign && when && (!best || *when < best->when)) {
      sign->when = *when;
      sign->source = series.cite(index);
      best = sign;
    }
  }
  return best;
}

/// The ports that are up on most hosts. One that is not cabled is down on all.
std::set<std::string_view> find_ports_in_use(const std::vector<std::vector<Series>>& hosts) {
  std::map<std::string_view, int> balance;
  for (const std::vector<Series>& host : hosts) {
    for (const Series& series : host) {
      if (series.metric == Metric::port_down) {
        balance[series.device] += series.readings.back().second->value == 0 ? 1 : -1;
      }
    }
  }
  std::set<std::string_view> ports;
  for (const auto& [port, votes] : balance) {
    if (votes >= 0) {
      ports.insert(port);
    }
  }
  return ports;
}

/// What one reading shows.
std::optional<HostSign> find_state(const HostView& view, const Series& series,
                                   const std::set<std::string_view>& ports) {
  const Reading& first = series.at(0);
  HostSign sign{.source = series.cite(0)};
  const std::optional<When> when = place_change(view, std::nullopt, first.time);
  const bool is_only = series.readings.size() == 1 && first.samples == 1;
  if (!when || first.value == 0) {
    return std::nullopt;
  }
  if (series.metric == Metric::lost) {
    // A GPU that a rank used was present at the start, so it was lost since then.
    sign.when = view.owner(series.gpu) ? *when : When::unplaced;
    sign.what = "no longer answers nvidia-smi";
  } else if (const auto alert = series.metric == Metric::needs_reset ? describe_alert(series) : std::nullopt) {
    // A reset since then has put it right.
    if (series.readings.back().second->value == 0) {
      return std::nullopt;
    }
    sign.kind = alert->kind;
    sign.what = alert->what;
  } else if (series.metric == Metric::memory_errors && is_only) {
    sign.what = "has had an uncorrectable memory error since its driver was loaded";
  } else if (series.metric == Metric::port_down && is_only && ports.contains(series.device)) {
    sign.kind = Kind::link_down;
    sign.what = fmt::format("has InfiniBand port {} down, which other hosts have up", series.device);
  } else if (series.metric == Metric::last_xid && is_only) {
    const std::optional<HostSign> xid = describe_change(series, 0, first.value);
    if (!xid || xid->kind == Kind::program_error || view.host.has_kernel_log() || view.host.ranks.empty()) {
      return std::nullopt;
    }
    sign.kind = xid->kind;
    sign.what = xid->what + " at some time since the boot";
  }
  return sign.what.empty() ? std::nullopt : std::optional(sign);
}

}  // namespace

void add_reading_signs(const std::vector<HostView>& views, std::vector<HostSign>& signs) {
  // The kernel log has exact times, so skip the vaguer readings of a GPU whose fault it already dates.
  std::set<std::pair<const Host*, std::optional<BusId>>> placed;
  for (const HostSign& sign : signs) {
    if (sign.is_of_gpu() && sign.kind != Kind::gpu_recovery && sign.when != When::unplaced) {
      placed.emplace(sign.host, sign.gpu);
    }
  }
  std::vector<std::vector<Series>> hosts;
  hosts.reserve(views.size());
  for (const HostView& view : views) {
    hosts.push_back(series_of(view));
  }
  const std::set<std::string_view> ports = find_ports_in_use(hosts);
  for (std::size_t index = 0; index < views.size(); ++index) {
    const HostView& view = views[index];
    for (const Series& series : hosts[index]) {
      std::optional<HostSign> sign = find_change(view, series);
      sign = sign ? sign : find_state(view, series, ports);
      if (sign && !view.is_foreign(series.gpu) && !(sign->is_of_gpu() && placed.contains({&view.host, series.gpu}))) {
        sign->host = &view.host;
        sign->gpu = series.gpu;
        sign->rank = view.owner(series.gpu);
        signs.push_back(std::move(*sign));
      }
    }
  }
}

}  // namespace culprit
