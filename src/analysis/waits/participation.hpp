#pragma once

#include <cstdint>

#include "analysis/waits/waits.hpp"

namespace culprit {

/// One member's part in an operation that another waits in.
struct Participation {
  enum class Kind : std::uint8_t {
    unknown,
    absent,  ///< It never issued the operation.
    queued,  ///< It did, but an older one holds it up.
    joined,
    finished,
  };

  Kind kind = Kind::unknown;
  const Operation* operation = nullptr;  ///< The member's own record of it, if one is left.
};

Participation part_in_collective(const Job& job, const RankRecord& member, const RankWaits& waits,
                                 const Operation& collective);

/// The part of the peer in a send or receive of `rank`.
Participation part_in_transfer(const RankRecord& peer, const RankWaits& waits, Rank rank, const Operation& transfer);

/// The highest collective that the rank is shown to have finished in the group.
std::optional<std::int64_t> last_finished(const Job& job, const RankRecord& rank, GroupId group);

}  // namespace culprit
