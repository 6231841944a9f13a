// Shared by the steps that find a host's signs.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/hardware/onset.hpp"

namespace culprit {

struct HostView {
  const Job& job;
  const Host& host;
  std::optional<Onset> onset;

  /// The rank on this GPU, or with this pid. A file of no known host needs both to fit one rank.
  std::optional<Rank> owner(std::optional<BusId> gpu, std::optional<Pid> pid = std::nullopt) const;

  /// Whether every rank of the host is known to have used another GPU.
  bool is_foreign(std::optional<BusId> gpu) const;

  /// The GPU's bus id. If a tool gives only an index or a UUID, it is looked up in the host's other files, and then in
  /// NCCL's lines.
  std::optional<BusId> bus_of(const GpuName& gpu) const;
};

/// The readings of one counter of one device, oldest first, from all of a host's files.
struct Series {
  Reading::Metric metric = Reading::Metric::lost;
  std::optional<BusId> gpu;
  std::string_view device;
  std::vector<std::pair<FileId, const Reading*>> readings;

  const Reading& at(std::size_t index) const { return *readings[index].second; }
  Source cite(std::size_t index) const {
    return {.file = readings[index].first,
            .line = at(index).line,
            .time = at(index).time,
            .text = LineText(at(index).text)};
  }
};

std::vector<Series> series_of(const HostView& view);

void add_kernel_signs(const std::vector<HostView>& views, std::vector<HostSign>& signs);
void add_reading_signs(const std::vector<HostView>& views, std::vector<HostSign>& signs);

}  // namespace culprit
