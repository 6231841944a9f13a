// When the job stopped. Hosts differ in clock and time zone, so each host uses its own ranks' timestamps.
#pragma once

#include <optional>
#include <span>

#include "analysis/analysis.hpp"

namespace culprit {

struct Onset {
  LogTime earliest;  ///< The fault came between these two.
  LogTime latest;
  LogTime noticed;               ///< What follows is the tearing down.
  std::optional<Duration> zone;  ///< How far these are ahead of UTC, where a dump shows it.
};

/// Nothing where these ranks' lines and dumps give no time, or show no failure.
std::optional<Onset> find_onset(const Analysis& analysis, std::span<const Rank> ranks);

/// The same for the whole job: from all ranks, or else from the lines of no known rank.
std::optional<Onset> find_onset(const Analysis& analysis);

}  // namespace culprit
