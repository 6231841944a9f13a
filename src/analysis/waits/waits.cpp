#include "analysis/waits/waits.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "util/parallel.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

void add_with_batch(std::span<const Operation> operations, std::size_t first, std::vector<const Operation*>& heads) {
  heads.push_back(&operations[first]);
  for (std::size_t next = first + 1; next < operations.size() && operations[next].continues_batch; ++next) {
    heads.push_back(&operations[next]);
  }
}

/// The oldest unfinished operation. If later ones have overtaken it, it was asynchronous, and the first that nothing
/// has overtaken holds the rank up too. A log gives no order, so there all count.
std::vector<const Operation*> find_heads(const RankRecord& rank) {
  std::vector<const Operation*> heads;
  for (std::size_t i = 0; i < rank.operations.size(); ++i) {
    const Operation& operation = rank.operations[i];
    if (!operation.ordered) {
      heads.push_back(&operation);
    } else if (!heads.empty() && !heads.front()->ordered) {
      break;
    } else if (!operation.finished() && (heads.empty() || !operation.overtaken)) {
      add_with_batch(rank.operations, i, heads);
      if (!operation.overtaken) {
        break;
      }
    }
  }
  return heads;
}

/// Whether the rank went on finishing work for most of a timeout after it issued this operation.
bool was_left_pending(const RankRecord& rank, const Operation& pending, Duration timeout) {
  if (pending.overtaken && pending.created) {
    return std::ranges::any_of(rank.operations, [&](const Operation& later) {
      return later.finished() && later.created > *pending.created + (timeout * 4 / 5);
    });
  }
  if (!pending.report || pending.ordered) {
    return false;
  }
  const Source& noticed = rank.reports[*pending.report].source;
  return std::ranges::any_of(rank.reports, [&](const Report& report) {
    const auto* progress = report.event.get<Progress>();
    return progress != nullptr && progress->interval && *progress->interval < timeout / 4 && report.source.time &&
           noticed.time && report.source.precedes(noticed) &&
           is_later(report.source.time, *noticed.time - (timeout / 2));
  });
}

/// An asynchronous operation that nobody waits for can time out while the job is still training. The other unfinished
/// operations are then merely in flight, and are dropped.
void drop_work_in_flight(const Job& job, Duration timeout, std::vector<RankWaits>& waits) {
  const auto is_pending = [&](Rank rank, const Operation* operation) {
    return was_left_pending(job.ranks[rank], *operation, timeout);
  };
  const bool any_timed_out = std::ranges::any_of(
      waits, [](const RankWaits& rank) { return std::ranges::any_of(rank.operations, &Operation::timed_out); });
  bool still_training = false;
  for (Rank rank = 0; rank < job.size() && !still_training; ++rank) {
    const Operation* oldest = waits[rank].operations.empty() ? nullptr : waits[rank].operations.front();
    // Where something else timed out, that is what the job died of.
    still_training = oldest != nullptr && (oldest->timed_out || !any_timed_out) && is_pending(rank, oldest);
  }
  for (Rank rank = 0; rank < job.size() && still_training; ++rank) {
    std::erase_if(waits[rank].operations,
                  [&](const Operation* operation) { return !operation->timed_out && !is_pending(rank, operation); });
    waits[rank].running = !waits[rank].any() && !job.ranks[rank].operations.empty();
  }
}

/// The collective that the rank issued after doing nothing for a whole timeout, by its own clock.
const Operation* find_long_pause(const RankRecord& rank, Duration timeout) {
  if (!rank.has_whole_dump() || rank.dump->traits.filtered) {
    return nullptr;
  }
  const Operation* after_pause = nullptr;
  std::optional<EpochTime> last_active;
  for (const Operation& operation : rank.operations) {
    if (operation.created && last_active && *operation.created - *last_active > timeout * 9 / 10) {
      after_pause = &operation;
    }
    if (operation.timed_out || (!operation.finished() && after_pause == nullptr)) {
      break;
    }
    last_active =
        std::max({last_active, operation.created, after_pause == nullptr ? operation.completed : std::nullopt});
  }
  return after_pause != nullptr && after_pause->seq && !after_pause->timed_out ? after_pause : nullptr;
}

/// A late rank's dump can be taken after it has joined. Its pause, which the others lack, still shows.
void mark_late_arrivals(const Job& job, Duration timeout, std::vector<RankWaits>& waits) {
  const std::vector<const Operation*> pauses =
      transformed(job.ranks, [&](const RankRecord& rank) { return find_long_pause(rank, timeout); });
  const bool any_paused = std::ranges::any_of(pauses, [](const Operation* pause) { return pause != nullptr; });
  std::map<std::pair<GroupId, std::optional<std::int64_t>>, int> punctual;
  for (Rank rank = 0; rank < job.size() && any_paused; ++rank) {
    const RankRecord& record = job.ranks[rank];
    for (const Operation* head : waits[rank].operations) {
      const bool has_history = head->ordered && head != record.operations.data() && !record.dump->traits.filtered;
      punctual[{head->group, head->seq}] += head != pauses[rank] && (head->timed_out || has_history) ? 1 : 0;
    }
  }
  for (Rank rank = 0; rank < job.size(); ++rank) {
    const Operation* pause = pauses[rank];
    if (pause != nullptr && punctual[{pause->group, pause->seq}] > 0) {
      waits[rank] = {.late = true, .late_operation = pause};
    } else if (job.ranks[rank].late_report && !waits[rank].any()) {
      waits[rank].late = true;
    }
  }
}

}  // namespace

std::vector<RankWaits> find_waits(const Job& job, const Alarms& alarms, unsigned threads) {
  std::vector<RankWaits> waits = parallel_transformed(job.ranks, threads, [&](const RankRecord& rank) {
    return RankWaits{.operations = find_heads(rank),
                     .in_setup = job.may_have<SetupTimeout>() && first_report<SetupTimeout>(rank.reports) != nullptr};
  });
  const Duration timeout = alarms.timeout.value_or(default_timeout);
  drop_work_in_flight(job, timeout, waits);
  mark_late_arrivals(job, timeout, waits);
  return waits;
}

}  // namespace culprit
