#include "diagnosis/placement.hpp"

#include <algorithm>

#include "util/shape_cache.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using ParallelAxis = std::optional<int> Coordinates::*;

/// Null for a group along another axis, or along several.
ParallelAxis axis_of(std::string_view description) {
  const std::string lower = lower_case(description);
  const std::vector<std::string_view> words = split(lower, "_- ");
  const auto has = [&](std::initializer_list<std::string_view> any) {
    return std::ranges::find_first_of(words, any) != words.end();
  };
  if (has({"expert", "ep", "and", "embedding", "cp", "replicate", "partial"}) && !lower.ends_with("group_with_cp")) {
    return nullptr;
  }
  const bool is_tensor = has({"tensor", "tp"});
  const bool is_pipeline = has({"pipeline", "pp"});
  const bool is_data = has({"data", "dp", "fsdp"});
  if (static_cast<int>(is_tensor) + static_cast<int>(is_pipeline) + static_cast<int>(is_data) != 1) {
    return nullptr;
  }
  if (is_tensor) {
    return &Coordinates::tensor;
  }
  return is_pipeline ? &Coordinates::pipeline : &Coordinates::data;
}

}  // namespace

std::optional<int> find_local_rank(const Job& job, Rank rank) {
  if (const std::optional<LocalRank> local = job.ranks[rank].local) {
    return index_of(*local);
  }
  // Launchers give a node consecutive ranks, so the first is known once the rank before it is on another host.
  const Host* host = job.host_of(rank);
  if (host == nullptr || host->ranks.back() - host->ranks.front() + 1 != std::ssize(host->ranks)) {
    return std::nullopt;
  }
  const Rank first = host->ranks.front();
  const bool is_block = host->ranks.size() > 1 && (first == 0 || job.ranks[first - 1].host_id);
  return is_block ? std::optional(rank - first) : std::nullopt;
}

Coordinates find_coordinates(const Job& job, Rank rank) {
  const RankRecord& record = job.ranks[rank];
  Coordinates coordinates;
  for (const auto& [group, position] : record.positions) {
    if (const ParallelAxis axis = once_per_shape<axis_of>(job.groups[group].description)) {
      coordinates.*axis = index_of(position);
    }
  }
  for (const Membership& membership : record.groups) {
    const Group& group = job.groups[membership.group];
    if (const ParallelAxis axis =
            group.complete && !group.is_default ? once_per_shape<axis_of>(group.description) : nullptr;
        axis != nullptr && !(coordinates.*axis)) {
      coordinates.*axis = static_cast<int>(std::ranges::lower_bound(group.members, rank) - group.members.begin());
    }
  }
  return coordinates;
}

}  // namespace culprit
