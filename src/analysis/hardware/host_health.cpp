#include "analysis/hardware/host_health.hpp"

#include <algorithm>
#include <map>

#include "analysis/hardware/host_view.hpp"
#include "timeline/zones.hpp"

namespace culprit {
namespace {

namespace chrono = std::chrono;
using Metric = Reading::Metric;

bool is_in_job(const Reading& reading, const Host& host, Duration shift) {
  constexpr Duration slack = chrono::seconds(5);
  if (!reading.time || !reading.until || !host.first_stamp || !host.last_stamp) {
    return true;
  }
  return !is_later(*host.first_stamp - slack, *reading.until - shift) &&
         !is_later(*reading.time - shift, *host.last_stamp + slack);
}

/// A tool may log in another time zone. A shift is used only if it makes the readings end when the job does.
Duration find_shift(const Series& series, const Host& host) {
  const std::optional<LogTime> end = series.readings.back().second->until;
  const auto is_in = [&](const auto& item) { return is_in_job(*item.second, host, {}); };
  if (!end || !host.last_stamp || std::ranges::any_of(series.readings, is_in)) {
    return {};
  }
  const Duration lead = *end - *host.last_stamp;
  const bool is_zone = chrono::abs(without_zone(lead)) < chrono::minutes(1) && chrono::abs(lead) < widest_zone;
  return is_zone ? zone_in(lead) : Duration::zero();
}

struct GpuRecord {
  std::optional<Rank> rank;
  std::int64_t samples = 0;
  std::int64_t slowed_samples = 0;
  bool thermal_time_grew = false;
  std::optional<std::int64_t> clock;
  std::optional<Source> source;
};

void note(const Series& series, const Host& host, GpuRecord& gpu) {
  const Duration shift = find_shift(series, host);
  int most_samples = 0;
  for (std::size_t index = 0; index < series.readings.size(); ++index) {
    const Reading& reading = series.at(index);
    if (!is_in_job(reading, host, shift)) {
      continue;
    }
    if (series.metric == Metric::slowed) {
      gpu.samples += reading.samples;
      gpu.slowed_samples += reading.value != 0 ? reading.samples : 0;
      gpu.source = reading.value != 0 && !gpu.source ? series.cite(index) : gpu.source;
    } else if (series.metric == Metric::clock && reading.samples >= most_samples) {
      most_samples = reading.samples;
      gpu.clock = reading.value;
    }
  }
}

/// Uses the counter of time spent in thermal throttling. Brief throttling is normal, and explains no straggler.
void note_thermal_time(const Series& series, const Host& host, GpuRecord& gpu) {
  constexpr int least_share = 20;  // A twentieth, as for the clock.
  const Duration shift = find_shift(series, host);
  chrono::duration<double> held_back{};
  Duration watched{};
  std::optional<Source> source;
  for (std::size_t index = 1; index < series.readings.size(); ++index) {
    const Reading& before = series.at(index - 1);
    const Reading& reading = series.at(index);
    if (is_in_job(reading, host, shift) && reading.value >= before.value) {
      held_back += chrono::nanoseconds(reading.value - before.value);
      watched += before.until && reading.until ? *reading.until - *before.until : Duration::zero();
      source = reading.value > before.value && !source ? series.cite(index) : source;
    }
  }
  watched = host.first_stamp && host.last_stamp ? std::min(watched, *host.last_stamp - *host.first_stamp) : watched;
  if (held_back > chrono::seconds(1) && held_back * least_share >= watched) {
    gpu.thermal_time_grew = true;
    gpu.source = gpu.source ? gpu.source : source;
  }
}

}  // namespace

std::vector<SlowedGpu> find_slowed_gpus(const Analysis& analysis) {
  const Job& job = analysis.job;
  std::map<std::pair<const Host*, BusId>, GpuRecord> gpus;
  for (const Host& host : job.hosts) {
    const HostView view{job, host, std::nullopt};
    for (const Series& series : series_of(view)) {
      if (series.gpu && !view.is_foreign(series.gpu)) {
        GpuRecord& gpu = gpus[{&host, *series.gpu}];
        gpu.rank = view.owner(series.gpu);
        (series.metric == Metric::thermal_time ? note_thermal_time : note)(series, host, gpu);
      }
    }
  }
  std::vector<std::int64_t> clocks;
  for (const auto& [place, gpu] : gpus) {
    if (gpu.clock && (gpu.rank || gpu.samples > 0)) {
      clocks.push_back(*gpu.clock);
    }
  }
  std::ranges::sort(clocks);
  const std::optional<std::int64_t> usual = clocks.size() > 1 ? std::optional(clocks[clocks.size() / 2]) : std::nullopt;
  std::vector<SlowedGpu> slowed;
  for (const auto& [place, gpu] : gpus) {
    const bool are_clocks_known = gpu.clock && usual;
    const bool is_slower = gpu.clock && usual && *gpu.clock < *usual - (*usual / 20);
    const bool was_held_back =
        gpu.samples > 0 ? 2 * gpu.slowed_samples >= gpu.samples : gpu.thermal_time_grew && is_slower;
    // With no clock speeds to compare, a single throttled sample may be a blip.
    if (was_held_back && gpu.source && (are_clocks_known ? is_slower : gpu.slowed_samples > 1)) {
      slowed.push_back({place.first, place.second, gpu.rank, gpu.clock, usual, *gpu.source});
    }
  }
  const auto of_ranks = std::ranges::count_if(slowed, [](const SlowedGpu& gpu) { return gpu.rank.has_value(); });
  return 2 * of_ranks > job.size() ? std::vector<SlowedGpu>() : slowed;
}

HostHealth find_health(const Job& job, Rank rank) {
  constexpr std::int64_t high_percent = 10;
  HostHealth health;
  const Host* host = job.host_of(rank);
  if (host == nullptr) {
    return health;
  }
  for (const Series& series : series_of({job, *host, std::nullopt})) {
    const std::size_t last = series.readings.size() - 1;
    health.has_clock_reasons =
        health.has_clock_reasons || series.metric == Metric::slowed || series.metric == Metric::thermal_time;
    health.has_nvlink_counters = health.has_nvlink_counters ||
                                 (series.metric == Metric::nvlink_errors && (last > 0 || series.at(0).samples > 1));
    health.has_pressure = health.has_pressure || series.metric == Metric::pressure;
    if (series.metric == Metric::pressure && series.at(last).value >= high_percent) {
      health.pressures.push_back({series.device, series.at(last).value, series.cite(last)});
    }
  }
  return health;
}

}  // namespace culprit
