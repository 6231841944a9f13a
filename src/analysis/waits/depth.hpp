#pragma once

#include <optional>

#include "model/job.hpp"

namespace culprit {

/// How far a rank's CPU ran ahead of its GPU in one group. It is always reported, but does not make a rank the culprit.
struct Depth {
  std::optional<Counters> counters;
  std::optional<std::int64_t> unfinished;
};

/// From the rank's own timeout line, else its dump, else its dump-signal line; never from two of them.
Depth stall_depth(const Job& job, const RankRecord& rank, const Membership& membership);

}  // namespace culprit
