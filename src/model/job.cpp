#include "model/job.hpp"

#include <algorithm>

namespace culprit {

const Membership* RankRecord::membership(GroupId group) const {
  const auto found = std::ranges::find(groups, group, &Membership::group);
  return found == groups.end() ? nullptr : &*found;
}

Membership& RankRecord::join(GroupId group) {
  const auto found = std::ranges::find(groups, group, &Membership::group);
  return found == groups.end() ? groups.emplace_back(Membership{.group = group}) : *found;
}

}  // namespace culprit
