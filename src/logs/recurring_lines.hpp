#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "model/facts.hpp"

namespace culprit {

/// One writer's lines of one kind that a job can outlive, such as caught errors. A flood of them is counted and not
/// stored, and the newest are always kept, so that history never pushes out the incident.
class RecurringLines {
 public:
  /// At most `most_in_burst` are kept of those that come with no training between them: the first half and the last.
  void add(Observation observation, std::size_t most_in_burst);

  /// Only if it stands on this line or a later one.
  void withdraw_last(std::uint64_t since = 0);

  template <typename Visitor>
  void for_each(Visitor visit) {
    for (std::vector<Observation>& burst : bursts_) {
      for (Observation& observation : burst) {
        visit(observation);
      }
    }
  }

 private:
  std::vector<std::vector<Observation>> bursts_;  ///< The oldest first.
};

}  // namespace culprit
