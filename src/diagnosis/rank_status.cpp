#include "diagnosis/rank_status.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "analysis/waits/depth.hpp"
#include "diagnosis/publish.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/parallel.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

std::vector<GroupDepth> describe_groups(const Job& job, const RankRecord& rank, std::optional<GroupId> first) {
  std::vector<Membership> memberships = rank.groups;
  std::ranges::stable_sort(memberships, {}, [&](const Membership& membership) {
    const Group& group = job.groups[membership.group];
    const std::string_view name = group.name ? std::string_view(*group.name) : "";
    return std::tuple(membership.group != first, !group.name, name.size(), name);
  });
  std::vector<GroupDepth> depths;
  depths.reserve(memberships.size());
  for (const Membership& membership : memberships) {
    const Group& group = job.groups[membership.group];
    const Depth depth = stall_depth(job, rank, membership);
    GroupDepth& row = depths.emplace_back(GroupDepth{
        .group = group.name, .description = unless_empty(group.description), .stall_depth = depth.unfinished});
    if (depth.counters) {
      row.enqueued = depth.counters->enqueued;
      row.completed = depth.counters->completed;
    }
  }
  return depths;
}

/// Timestamps are in whole seconds, so a short span is too imprecise to use.
std::optional<double> seconds_per_step(const Progress& progress) {
  constexpr Duration long_enough = std::chrono::seconds(20);
  const auto mean = [](Duration total, std::int64_t count) {
    return std::round(static_cast<double>(total.count()) / static_cast<double>(count)) / 1000;
  };
  if (progress.stated_time && progress.stated_count > 0) {
    return mean(*progress.stated_time, progress.stated_count);
  }
  const std::int64_t steps = progress.step - progress.first_step;
  return progress.span && *progress.span >= long_enough && steps > 0 ? std::optional(mean(*progress.span, steps))
                                                                     : std::nullopt;
}

/// Ignores the progress that a rank prints after its own alarm, since that work never ran.
LastProgress find_progress(const RankRecord& rank) {
  const auto alarm = std::ranges::find_if(rank.reports, [](const Report& report) { return is_alarm(report.event); });
  LastProgress progress;
  for (const Report& report : rank.reports) {
    if (alarm != rank.reports.end() &&
        (alarm->source.precedes(report.source) || is_later(report.source.time, alarm->source.time))) {
      continue;
    }
    if (const auto* step = report.event.get<Progress>(); step != nullptr && is_training_step(report.event)) {
      progress.step_seconds = seconds_per_step(*step);
      progress.step = step->step;
      progress.time = report.source.time ? std::optional(report.source.time->to_string()) : std::nullopt;
    } else if (const auto* launched = report.event.get<Launched>()) {
      progress.collective = fmt::format("{}, opCount {:x}", launched->name.view(), launched->count);
    }
  }
  return progress;
}

}  // namespace

std::vector<RankStatus> describe_ranks(const Analysis& analysis, const std::vector<Rank>& culprits, unsigned threads) {
  const Job& job = analysis.job;
  // The search is linear in the stalls, and the culprits of one finding are missing from the same sort of operation.
  constexpr std::size_t most_searches = 64;
  std::vector<std::optional<GroupId>> awaited_in(job.ranks.size());
  for (std::size_t i = 0; i < std::min(culprits.size(), most_searches); ++i) {
    if (const Stall* stall = stall_awaiting(analysis, culprits[i]);
        stall != nullptr && stall->first.operation != nullptr) {
      awaited_in[culprits[i]] = stall->first.operation->group;
    }
  }
  std::vector<RankStatus> statuses(job.ranks.size());
  parallel_batches(statuses.size(), threads, [&](std::size_t index) {
    const auto rank = static_cast<Rank>(index);
    const RankRecord& record = job.ranks[rank];
    Party party = to_party(job, rank);
    RankStatus& status =
        statuses[index] = {.rank = rank,
                           .host = std::move(party.host),
                           .fate = analysis.fates[rank],
                           .node = std::move(party.node),
                           .pid = party.pid,
                           .gpu = std::move(party.gpu),
                           .progress = job.may_have<Progress, Launched>() ? find_progress(record) : LastProgress(),
                           .local_rank = party.local_rank,
                           .coordinates = party.coordinates};
    std::optional<GroupId> main_group = awaited_in[rank];
    if (const std::vector<const Operation*>& heads = analysis.waits[rank].operations; !heads.empty()) {
      main_group = heads.front()->group;
      status.waiting_in = name_operation(job, *heads.front());
      status.call_site = unless_empty(job.call_of(*heads.front()).site);
    }
    status.groups = describe_groups(job, record, main_group);
  });
  return statuses;
}

}  // namespace culprit
