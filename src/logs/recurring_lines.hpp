#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "model/facts.hpp"

namespace culprit {

/// One writer's lines of one kind that a job can outlive, such as caught errors. A flood of them is counted and not
/// stored. The newest are always kept, so that old errors never push out the failure.
class RecurringLines {
 public:
  /// Of the lines with no training step between them, keeps at most `most_in_burst`: the first few and the last few.
  void add(Observation observation, std::size_t most_in_burst);

  /// Removes the last observation, if it is on line `since` or later.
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
