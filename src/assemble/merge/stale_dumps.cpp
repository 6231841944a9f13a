#include "assemble/merge/stale_dumps.hpp"

#include <algorithm>

#include "timeline/zones.hpp"

namespace culprit {
namespace {

enum class Agreement : std::uint8_t { untested, agrees, differs };

// A wrapper adds the timestamp when it reads the line, which may be late.
constexpr Duration stamp_allowance = std::chrono::seconds(45);
// More than any time zone, a long timeout and a slow exit together.
constexpr Duration another_day = std::chrono::hours(36);

Agreement compare(const RankRecord& rank, const LoggedWork& work, const Job& job) {
  const Group& group = job.groups[work.group.value_or(0)];
  if (work.work.kind != OperationKind::collective || !work.work.seq || work.work.name.empty() || !group.complete) {
    return Agreement::untested;
  }
  std::optional<std::int64_t> last;
  for (const Operation& operation : rank.operations) {
    if (operation.group != work.group || !operation.seq) {
      continue;
    }
    if (operation.seq == work.work.seq) {
      const bool at_another_time =
          operation.created && work.issued &&
          std::chrono::abs(without_zone(LogTime::from_utc(*operation.created) - *work.issued)) > stamp_allowance;
      return at_another_time ? Agreement::differs : Agreement::agrees;
    }
    last = operation.seq;
  }
  const Membership* membership = rank.membership(work.group.value_or(0));
  const std::optional<Counters> counters = membership != nullptr && !group.has_p2p ? membership->in_dump : std::nullopt;
  if (counters && work.counters && counters->completed > work.counters->enqueued) {
    return Agreement::differs;
  }
  last = counters ? std::max(last, std::optional(counters->enqueued)) : last;
  return last && last < work.work.seq ? Agreement::differs : Agreement::untested;
}

Agreement compare(const RankRecord& rank, const std::vector<LoggedWork>& logged, const Job& job) {
  Agreement agreement = Agreement::untested;
  for (const LoggedWork& work : logged) {
    agreement = std::max(agreement, compare(rank, work, job));
  }
  // The signal's line is printed just before the dump is taken.
  for (const Membership& membership : rank.groups) {
    if (membership.at_signal && membership.in_dump && !job.groups[membership.group].has_p2p &&
        membership.in_dump->enqueued < membership.at_signal->enqueued) {
      return Agreement::differs;
    }
  }
  const Report* alarm = first_report<Timeout>(rank.reports);
  const std::optional<EpochTime> newest = rank.dump ? rank.dump->traits.newest : std::nullopt;
  if (alarm != nullptr && alarm->source.time && newest &&
      std::chrono::abs(*alarm->source.time - LogTime::from_utc(*newest)) > another_day) {
    return Agreement::differs;
  }
  return agreement;
}

/// A watchdog that marks an entry as timed out also logs it, so such a dump is not from a run that logged no timeout.
bool shows_unlogged_timeout(const RankRecord& rank) {
  return rank.dump && !rank.dump->traits.gloo && rank.has_error_log &&
         std::ranges::any_of(rank.operations, &Operation::timed_out) &&
         (!rank.exit || rank.exit->kind != Exit::Kind::by_itself);
}

void drop_dump(RankRecord& rank, const char* reason, Job& job) {
  job.skipped.push_back({job.files[rank.dump->file], reason});
  rank.dump.reset();
  rank.operations.clear();
  for (Membership& membership : rank.groups) {
    membership.in_dump.reset();
  }
}

}  // namespace

void drop_dumps_that_logs_contradict(const std::vector<std::vector<LoggedWork>>& logged, Job& job) {
  std::optional<EpochTime> newest_stale;
  bool any_agrees = false;
  const bool is_quiet = (job.find<Finished>() != nullptr || job.find<Cancelled>() != nullptr) &&
                        job.find<Timeout>() == nullptr && job.find<CommError>() == nullptr &&
                        job.find<DumpSignal>() == nullptr && job.find<FailedWork>() == nullptr;
  for (Rank index = 0; index < std::ssize(logged); ++index) {
    RankRecord& rank = job.ranks[index];
    const Agreement agreement = rank.dump ? compare(rank, logged[index], job) : Agreement::untested;
    any_agrees = any_agrees || agreement == Agreement::agrees;
    if (agreement == Agreement::differs || (is_quiet && shows_unlogged_timeout(rank))) {
      newest_stale = std::max(newest_stale, rank.dump->traits.newest);
      drop_dump(rank, "is from another run than its rank's log: the two do not show the same failure", job);
    }
  }
  // Where every dump that can be tested is stale, so are the ones written with them.
  for (RankRecord& rank : job.ranks) {
    if (!any_agrees && newest_stale && rank.dump && first_report<DumpSignal>(rank.reports) == nullptr &&
        rank.dump->traits.newest < *newest_stale + stamp_allowance) {
      drop_dump(rank, "was written with dumps of another run than the logs", job);
    }
  }
}

}  // namespace culprit
