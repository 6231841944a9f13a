#pragma once

#include <algorithm>
#include <optional>

#include "model/job.hpp"

namespace culprit {

/// Tells whether a rank within an unnamed group equals the global rank. Members are in ascending order, so this holds
/// if it holds for a later position. An earlier position proves nothing: group [0, 1, 5] starts like the default group.
class GroupNumbering {
 public:
  explicit GroupNumbering(const Job& job) : job_(job) {}

  /// Records that the group has this position. `holder` is the global rank there, if known.
  void add(GroupRank position, std::optional<Rank> holder = std::nullopt) {
    highest_ = std::max(highest_, index_of(position));
    highest_proved_ = holder == index_of(position) ? std::max(highest_proved_, *holder) : highest_proved_;
    is_contradicted_ = is_contradicted_ || (holder && holder != index_of(position));
  }

  bool is_proved_global(GroupRank position) const {
    return !is_contradicted_ &&
           (index_of(position) <= highest_proved_ || (job_.world_size_stated && spans_known_ranks()));
  }

  /// Also true if the group is as large as the job seems to be, and some position is known to equal its global rank.
  bool is_likely_global(GroupRank position) const {
    return is_proved_global(position) || (!is_contradicted_ && highest_proved_ >= 0 && spans_known_ranks());
  }

 private:
  bool spans_known_ranks() const { return highest_ == job_.size() - 1; }

  const Job& job_;
  int highest_ = -1;
  int highest_proved_ = -1;
  bool is_contradicted_ = false;
};

}  // namespace culprit
