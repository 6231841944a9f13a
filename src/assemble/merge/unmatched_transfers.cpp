#include "assemble/merge/unmatched_transfers.hpp"

#include <map>
#include <tuple>

namespace culprit {
namespace {

using Channel = std::tuple<GroupId, OperationKind, Rank>;

/// How many sends and receives the rank has issued with each peer, as far as the kept entries show.
std::map<Channel, std::uint32_t> count_transfers(const RankRecord& rank) {
  std::map<Channel, std::uint32_t> counts;
  for (const Operation& operation : rank.operations) {
    if (operation.peer && operation.pair_index) {
      counts[{operation.group, operation.kind, *operation.peer}] = *operation.pair_index + 1;
    }
  }
  return counts;
}

bool is_hooked(const RankRecord& rank) { return rank.has_whole_dump() && rank.dump->traits.hooked; }

}  // namespace

void reopen_unmatched_transfers(Job& job) {
  std::map<Rank, std::map<Channel, std::uint32_t>> issued;
  for (Rank rank = 0; rank < job.size(); ++rank) {
    if (is_hooked(job.ranks[rank])) {
      issued[rank] = count_transfers(job.ranks[rank]);
    }
  }
  for (const auto& [rank, unused] : issued) {
    bool follows_open = false;
    for (Operation& operation : job.ranks[rank].operations) {
      const auto peer = operation.peer && operation.pair_index ? issued.find(*operation.peer) : issued.end();
      bool is_unmatched = false;
      if (peer != issued.end()) {
        const OperationKind other_half =
            operation.kind == OperationKind::send ? OperationKind::receive : OperationKind::send;
        const auto count = peer->second.find({operation.group, other_half, rank});
        const RankRecord& other = job.ranks[peer->first];
        const bool shows_all = !other.dump->traits.wrapped && other.operations.size() == other.dump->traits.entry_count;
        is_unmatched = count != peer->second.end() ? count->second <= operation.pair_index : shows_all;
      }
      if (is_unmatched && operation.finished()) {
        operation.state = OperationState::scheduled;
        operation.completed.reset();
        operation.continues_batch = follows_open;
      }
      follows_open = is_unmatched;
    }
  }
}

}  // namespace culprit
