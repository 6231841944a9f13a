#include "analysis/hardware/host_view.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "util/text.hpp"

namespace culprit {
namespace {

/// Orders undated files by words such as "before" and "after". Otherwise their names are taken to sort by time.
int phase_of(std::string_view file) {
  const std::string name = lower_case(file);
  if (contains_any(name, {"before", "prolog", "start", "pre-", "pre_", "-pre", "_pre."})) {
    return 0;
  }
  return contains_any(name, {"after", "epilog", "post", "-end", "_end"}) ? 2 : 1;
}

void put_in_order(Series& series, const Job& job) {
  const std::optional<LogTime> origin = series.at(0).time;
  if (std::ranges::all_of(series.readings, [](const auto& item) { return item.second->time.has_value(); })) {
    std::ranges::stable_sort(series.readings, {}, [&](const auto& item) {
      return item.second->time && origin ? *item.second->time - *origin : Duration::zero();
    });
  } else {
    std::ranges::stable_sort(series.readings, {}, [&](const auto& item) { return phase_of(job.files[item.first]); });
  }
}

}  // namespace

std::optional<Rank> HostView::owner(std::optional<BusId> gpu, std::optional<Pid> pid) const {
  std::vector<Rank> found;
  for (const Rank rank : host.ranks) {
    const RankRecord& record = job.ranks[rank];
    if (gpu && record.gpu ? record.gpu == gpu : pid && record.pid == pid) {
      found.push_back(rank);
    }
  }
  for (Rank rank = 0; host.ranks.empty() && pid && job.pids_tell_ranks_apart() && rank < job.size(); ++rank) {
    if (job.ranks[rank].pid == pid && (!gpu || job.ranks[rank].gpu == gpu)) {
      found.push_back(rank);
    }
  }
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

bool HostView::is_foreign(std::optional<BusId> gpu) const {
  return gpu && !host.ranks.empty() &&
         std::ranges::all_of(host.ranks, [&](Rank rank) { return job.ranks[rank].gpu && job.ranks[rank].gpu != gpu; });
}

std::optional<BusId> HostView::bus_of(const GpuName& gpu) const {
  if (gpu.bus) {
    return gpu.bus;
  }
  for (const HostFile& file : host.files) {
    for (const GpuName& other : file.facts->gpus) {
      const bool have_uuids = !gpu.uuid.empty() && !other.uuid.empty();
      if (other.bus && (have_uuids ? other.uuid == gpu.uuid : gpu.index && other.index == gpu.index)) {
        return other.bus;
      }
    }
  }
  // A container counts only the GPUs that it was given.
  for (const Rank rank : host.ranks) {
    if (gpu.index && job.ranks[rank].gpu_index == gpu.index && without_domain(host.name) == host.node) {
      return job.ranks[rank].gpu;
    }
  }
  return std::nullopt;
}

std::vector<Series> series_of(const HostView& view) {
  std::map<std::tuple<Reading::Metric, int, std::optional<BusId>, std::optional<int>, std::string_view>, Series> all;
  for (const HostFile& file : view.host.files) {
    const HostFacts& facts = *file.facts;
    std::vector<std::optional<BusId>> buses;
    buses.reserve(facts.gpus.size());
    for (const GpuName& gpu : facts.gpus) {
      buses.push_back(view.bus_of(gpu));
    }
    for (const Reading& reading : facts.readings) {
      const std::optional<BusId> bus = reading.is_of_gpu() ? buses[reading.device] : std::nullopt;
      const std::optional<int> index = reading.is_of_gpu() && !bus ? facts.gpus[reading.device].index : std::nullopt;
      const std::string_view device = reading.is_of_gpu() ? std::string_view() : facts.devices[reading.device];
      const std::string_view name =
          reading.is_of_gpu() && !bus && !index ? std::string_view(facts.gpus[reading.device].uuid) : device;
      all.try_emplace({reading.metric, reading.counter, bus, index, name}, Series{reading.metric, bus, device})
          .first->second.readings.emplace_back(file.file, &reading);
    }
  }
  std::vector<Series> ordered;
  ordered.reserve(all.size());
  for (auto& [key, series] : all) {
    put_in_order(series, view.job);
    ordered.push_back(std::move(series));
  }
  return ordered;
}

}  // namespace culprit
