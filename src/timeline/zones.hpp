#pragma once

// Logs use local time and do not state the zone, so two clocks may differ by any time zone.

#include <chrono>

#include "model/time.hpp"

namespace culprit {

/// The most by which the zones of two files of one job are taken to differ.
constexpr Duration widest_zone = std::chrono::hours(14) + std::chrono::minutes(10);

/// The whole quarters of an hour in a difference between two clocks: the part that a time zone can explain.
inline Duration zone_in(Duration difference) {
  return std::chrono::round<std::chrono::duration<std::int64_t, std::ratio<900>>>(difference);
}

/// The difference without that part: within 7.5 minutes of zero.
inline Duration without_zone(Duration difference) { return difference - zone_in(difference); }

/// Like without_zone(), but a difference of up to `least_zone` is left as it is.
inline Duration without_zone_beyond(Duration difference, Duration least_zone) {
  return std::chrono::abs(difference) > least_zone ? without_zone(difference) : difference;
}

}  // namespace culprit
