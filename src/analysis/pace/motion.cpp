#include "analysis/pace/motion.hpp"

#include <algorithm>

#include "timeline/zones.hpp"

namespace culprit {
namespace {

constexpr int steps_that_make_a_silence = 10;

const Report* find_last_progress(const Job& job) {
  const Report* last = nullptr;
  job.for_each<Progress>([&](std::optional<Rank>, const Report& report) {
    if (last == nullptr || last->source.precedes(report.source) || is_later(report.source.time, last->source.time) ||
        (last->source.file != report.source.file && !last->source.time && report.source.time)) {
      last = &report;
    }
  });
  return last;
}

Duration usual_step(const Report& progress) {
  constexpr Duration resolution = std::chrono::seconds(1);
  return std::max(progress.as<Progress>().interval.value_or(resolution), resolution);
}

bool progressed_after_dumps(const Job& job, const Report& progress) {
  std::optional<EpochTime> newest;
  for (const RankRecord& rank : job.ranks) {
    newest = rank.dump ? std::max(newest, rank.dump->traits.newest) : newest;
  }
  // Prefer the dump of the rank that printed the step, since the two share a clock.
  if (const std::optional<Rank> rank = progress.source.rank; rank && job.ranks[*rank].has_whole_dump()) {
    const std::optional<EpochTime> own = job.ranks[*rank].dump->traits.newest;
    newest =
        own && std::ranges::any_of(job.ranks[*rank].operations, [](const Operation& one) { return !one.finished(); })
            ? own
            : newest;
  }
  if (!newest || !progress.source.time) {
    return false;
  }
  Duration lead = *progress.source.time - LogTime::from_utc(*newest);
  if (std::chrono::abs(lead) > std::chrono::days(14)) {
    return false;
  }
  // Logs are in local time and dumps in UTC. A difference too small to be a time zone is taken as real.
  lead = without_zone_beyond(lead, std::chrono::minutes(50));
  return lead > 3 * usual_step(progress);
}

/// A single dump from long before all the others does not show that the job was moving when those were taken.
bool moved_between_dumps(const Job& job, const std::vector<Laggard>& laggards) {
  constexpr std::int64_t long_before = 256;
  const auto is_stray = [&](const Laggard& laggard) {
    return laggards.size() == 1 && job.size() > 2 && laggard.leader_finished - long_before > laggard.operation->seq;
  };
  return std::ranges::any_of(laggards, [&](const Laggard& one) { return one.dumped_earlier && !is_stray(one); });
}

bool is_step_line(const Report& report) { return is_any<Progress>(report.event) && !report.as<Progress>().is_bar; }

/// Whether the ranks that print their progress all came to the end.
bool ran_to_the_end(const Job& job) {
  bool any_finished = false;
  bool any_short = false;
  const auto judge = [&](const std::vector<Report>& reports) {
    const bool finished = first_report<Finished>(reports) != nullptr;
    any_finished = any_finished || finished;
    any_short = any_short || (!finished && std::ranges::any_of(reports, is_step_line));
  };
  for (const RankRecord& rank : job.ranks) {
    judge(rank.reports);
  }
  judge(job.unattributed);
  return any_finished && !any_short && job.find<Cancelled>() == nullptr;
}

}  // namespace

Motion find_motion(const Job& job, const std::vector<Laggard>& laggards) {
  Motion motion{.moving = moved_between_dumps(job, laggards) || ran_to_the_end(job),
                .last_progress = find_last_progress(job)};
  std::optional<bool> moved;
  for (const RankRecord& rank : job.ranks) {
    moved = rank.dump ? std::max(moved, rank.dump->traits.moved) : moved;
  }
  if (moved) {
    return {.moving = *moved, .last_progress = motion.last_progress, .seen_standing = !*moved};
  }
  if (motion.last_progress == nullptr) {
    return motion;
  }
  const Report& progress = *motion.last_progress;
  motion.moving = motion.moving || progressed_after_dumps(job, progress);
  const Report* cancelled = job.find<Cancelled>();
  if (cancelled != nullptr && cancelled->source.time && progress.source.time) {
    const Duration silence = *cancelled->source.time - *progress.source.time;
    // A gap this implausible means that the two timestamps cannot be compared.
    if (silence < -std::chrono::minutes(30) || silence > std::chrono::days(14)) {
      return motion;
    }
    if (silence > steps_that_make_a_silence * usual_step(progress)) {
      motion.silence = silence;
    } else {
      motion.moving = true;
    }
  }
  return motion;
}

}  // namespace culprit
