// Who comes late to one group's collectives, again and again. docs/stragglers.md gives the method.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/job.hpp"

namespace culprit {

/// One member's finished collectives in a group, oldest first.
struct MemberHistory {
  Rank rank = 0;
  std::vector<const Operation*> operations;
};

struct Lateness {
  Rank rank = 0;
  bool is_steady = false;  ///< It is late in most of the record, by more than noise. Else only `worst_ms` counts.
  double worst_ms = 0;
  double late_ms = 0;  ///< The typical delay.
  double cost = 0;     ///< The share of the time that the others waited for it.
  Slowness kind = Slowness::host;
};

struct GroupLateness {
  std::vector<Lateness> members;
  double span_ms = 0;  ///< How much of the job the record covers.
  bool has_durations = false;
};

/// Nothing where the members' records share too few rounds, or their clocks cannot be compared.
std::optional<GroupLateness> measure_lateness(const Job& job, std::span<const MemberHistory> members);

}  // namespace culprit
