// What makes a host slow, without making it fail.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/analysis.hpp"

namespace culprit {

/// A GPU that was throttled by heat or a hardware slowdown for most of the job.
struct SlowedGpu {
  const Host* host = nullptr;
  BusId gpu = 0;
  std::optional<Rank> rank;
  std::optional<std::int64_t> clock;  ///< In MHz.
  std::optional<std::int64_t> usual_clock;
  Source source;
};

/// Empty if most of the job's GPUs were throttled, since then none of them held the others up.
std::vector<SlowedGpu> find_slowed_gpus(const Analysis& analysis);

struct Pressure {
  std::string_view resource;
  std::int64_t percent = 0;
  Source source;
};

/// What was collected from a host, and what it shows.
struct HostHealth {
  bool has_clock_reasons = false;
  bool has_nvlink_counters = false;  ///< At least two readings, since only growth means anything.
  bool has_pressure = false;
  std::vector<Pressure> pressures;  ///< Only those that are high.
};

HostHealth find_health(const Job& job, Rank rank);

}  // namespace culprit
