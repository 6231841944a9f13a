// Every other rank is known to be waiting, so the remaining ranks are the culprits, provided that their output is here.

#include <algorithm>

#include "rules/common/citations.hpp"
#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "timeline/order.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

// A pasted excerpt may simply lack a rank's lines. So without a launcher's record, a log of its own or a stated world
// size, a silent rank is blamed only if this many ranks were waiting.
constexpr std::size_t fewest_reporters_in_a_paste = 5;

std::vector<Rank> find_candidates(const Analysis& analysis) {
  // The watchdog of a rank that waits can get stuck as well, so several of those explain nothing.
  const bool frozen_are_victims = analysis.ends_with(Fate::frozen).size() > 1;
  return filtered(analysis.graph.ends, [&](Rank rank) {
    return analysis.fates[rank] != Fate::failed && (!frozen_are_victims || analysis.fates[rank] != Fate::frozen);
  });
}

/// Why the candidates' silence is not enough to blame them; nothing if it is enough.
std::optional<std::string> find_doubt(const Analysis& analysis, const std::vector<Rank>& candidates) {
  const Job& job = analysis.job;
  const std::vector<Rank> unheard =
      filtered(candidates, [&](Rank rank) { return analysis.fates[rank] == Fate::unknown; });
  if (!unheard.empty()) {
    return fmt::format("No log or dump here says what {} {} doing.", name_ranks(unheard),
                       agree(unheard, "was", "were"));
  }
  if (!analysis.alarms.timer_fired) {
    return "No timer fired, so a rank that was waiting had no reason to say so.";
  }
  const auto waiting = static_cast<std::size_t>(std::ranges::count(analysis.fates, Fate::waiting));
  const std::size_t reports = std::max(analysis.alarms.timeouts.size(), analysis.alarms.setup_timeouts.size());
  if (reports > waiting) {
    return "Some timeouts do not say which rank printed them.";
  }
  if (reports == 1 && !analysis.alarms.timeouts.empty() &&
      analysis.alarms.timeouts.front().report->as<Timeout>().guessed) {
    return "One rank alone raised an error that speaks of a timeout, and it may not have been waiting for a peer.";
  }
  if (waiting < 2 && analysis.fates[candidates.front()] == Fate::left) {
    return "One rank stayed and the others left, so it may be the one out of step.";
  }
  const auto is_vouched_for = [&](Rank rank) { return job.ranks[rank].exit || analysis.fates[rank] != Fate::silent; };
  if (candidates.size() == 1) {
    const RankRecord& rank = job.ranks[candidates.front()];
    const bool is_whole = job.world_size_stated && job.begun_mid_run.empty();
    if (is_vouched_for(candidates.front()) || rank.has_own_log || is_whole || waiting >= fewest_reporters_in_a_paste) {
      return std::nullopt;
    }
    return "The log may be an excerpt: nothing in it says how many ranks there were, or how they ended.";
  }
  if (std::ranges::all_of(candidates,
                          [&](Rank rank) { return spoke_after_timeouts(analysis.alarms, analysis.job.ranks[rank]); }) &&
      candidates.size() <= waiting) {
    return std::nullopt;
  }
  if (job.has_subgroups && std::ranges::any_of(candidates, [&](Rank rank) {
        return !job.ranks[rank].dump && analysis.fates[rank] != Fate::left;
      })) {
    return "One of them may be waiting for another in a group with a longer timeout, which only its dump would show.";
  }
  if (!job.begun_mid_run.empty()) {
    return "The log begins in the middle of the failure, so their timeouts may have been cut off.";
  }
  if (!analysis.alarms.settled || job.ranks_assumed || !std::ranges::all_of(candidates, is_vouched_for)) {
    return "The job may have been ended while ranks were still reporting.";
  }
  if (candidates.size() > waiting) {
    return "Most ranks said nothing, so the few that timed out may be the ones out of step.";
  }
  return std::nullopt;
}

}  // namespace

Outcome<Finding> check_silent_rank(const Analysis& analysis) {
  const Job& job = analysis.job;
  const std::vector<Rank> candidates = find_candidates(analysis);
  const Stall* stall = stall_awaiting(analysis, candidates);
  if (!analysis.stuck || analysis.alarms.comm_error_first || stall == nullptr) {
    return Declined{"the job was not stuck, or no rank is left that was not waiting"};
  }
  Finding finding{.basis = Basis::elimination};
  add_evidence(finding.evidence, cite_operation(job, stall->first));
  if (const std::optional<std::string> doubt = find_doubt(analysis, candidates)) {
    finding.suspects = candidates;
    finding.cause = Cause::unknown;
    finding.summary = fmt::format("cannot tell who held up {}; {} {} not shown to be waiting", name_stall(job, *stall),
                                  who(job, candidates), agree(candidates, "is", "are"));
    finding.notes.push_back(*doubt);
    return finding;
  }
  finding.culprits = candidates;
  // Logs do not list a group's members, so the rank may not belong to this one.
  finding.summary =
      stall->has_unknown_members && stall->first.operation != nullptr
          ? fmt::format("{} {} the only {} not waiting; others timed out in {}", who(job, candidates),
                        agree(candidates, "is", "are"), agree(candidates, "rank", "ranks"), name_stall(job, *stall))
          : describe_absence(analysis, candidates, *stall);
  finding.notes.push_back(fmt::format("Every other rank was waiting; the output of {} is here, and holds no timeout.",
                                      name_ranks(candidates)));
  append(finding.evidence, cite_last_state(job, candidates.front()));
  return finding;
}

}  // namespace culprit
