#include "diagnosis/last_words.hpp"

#include <algorithm>

#include "advice/last_activity.hpp"
#include "advice/leads.hpp"
#include "diagnosis/publish.hpp"
#include "rules/common/wording.hpp"
#include "signatures/activities.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

/// What the files show of the moment at which the culprit stopped.
struct Clues {
  bool is_saving = false;
  bool is_preparing = false;
  bool peers_wait_for_root = false;  ///< In a barrier or a broadcast.
  bool is_first = false;             ///< The job had not yet finished a collective or a step.
  std::optional<Circumstance> of_error;
};

Clues gather_clues(const Analysis& analysis, const Diagnosis& diagnosis, Rank rank) {
  const Job& job = analysis.job;
  Clues clues;
  const auto add_work = [&](SideWork work) {
    clues.is_saving = clues.is_saving || work == SideWork::saving;
    clues.is_preparing = clues.is_preparing || work == SideWork::preparing || work == SideWork::evaluating;
  };
  const auto add = [&](std::string_view text) { add_work(side_work_in(text)); };
  const std::optional<LastActivity> activity = find_last_activity(job, rank);
  add_work(activity ? activity->work : SideWork::none);
  const auto add_error = [&](const Raised& raised) {
    add(raised.text);
    add(raised.site);
    clues.of_error = raised.kind.fits ? raised.kind.fits : clues.of_error;
  };
  if (diagnosis.last_words && !diagnosis.last_words->lines.empty()) {
    add(diagnosis.last_words->lines.back().text);
  }
  for (const Report& report : job.ranks[rank].reports) {
    if (const auto* raised = report.event.get<Raised>(); raised != nullptr && raised->cause) {
      add_error(*raised);
    } else if (const auto* stack = report.event.get<Stack>(); stack != nullptr && !stack->in_collective) {
      add(stack->site);
    }
  }
  for (const OwnFailure& failure : analysis.own_failures) {
    if (failure.rank == rank && failure.error != nullptr) {
      add_error(failure.error->as<Raised>());
    }
  }
  if (const Stall* stall = stall_awaiting(analysis, rank); stall != nullptr && stall->first.operation != nullptr) {
    const Call& call = job.call_of(*stall->first.operation);
    clues.is_saving = clues.is_saving || side_work_in(call.site) == SideWork::saving;
    clues.peers_wait_for_root =
        (may_be_barrier(call) || call.name == "broadcast") && (!activity || activity->work != SideWork::loading);
    clues.is_first = stall->first.operation->seq <= 1 && stall->is_collective() && job.find<Progress>() == nullptr &&
                     job.ranks[rank].operations.size() <= 1;
  }
  return clues;
}

bool took_another_branch(const Job& job, const Diagnosis& diagnosis) {
  const std::vector<CallVariant>& calls = diagnosis.calls;
  return diagnosis.cause == Cause::collective_mismatch &&
         (calls.size() < 2 ? job.find<CallMismatch>() == nullptr
                           : calls[0].operation != calls[1].operation || calls[0].call_site != calls[1].call_site);
}

}  // namespace

std::optional<LastWords> find_last_words(const Job& job, const Finding& finding) {
  if (finding.culprits.empty()) {
    return std::nullopt;
  }
  const RankRecord& rank = job.ranks[finding.culprits.front()];
  LastWords words{.rank = finding.culprits.front(), .lines = to_evidence(job, rank.last_words)};
  if (!rank.operations.empty() && rank.operations.back().ordered) {
    words.collective = name_operation(job, rank.operations.back());
    words.call_site = unless_empty(job.call_of(rank.operations.back()).site);
  }
  return words.collective || !words.lines.empty() ? std::optional(words) : std::nullopt;
}

std::vector<Circumstance> find_circumstances(const Analysis& analysis, const Diagnosis& diagnosis) {
  const std::vector<Rank> culprits = ranks_in(diagnosis.culprits);
  if (culprits.empty()) {
    return {};
  }
  const Clues clues = gather_clues(analysis, diagnosis, culprits.front());
  const Cause cause = diagnosis.cause;
  const bool was_busy = cause == Cause::host_stall || cause == Cause::straggler;
  // A rank whose data ran out goes on to the barrier after the loop, which a log shows as a call of one element.
  const std::vector<CallVariant>& calls = diagnosis.calls;
  const bool ends_early = calls.size() > 1 && calls[1].elements > 1000 &&
                          side_work_in(calls[0].call_site.value_or("")) != SideWork::saving &&
                          (calls[0].operation == "barrier" || (calls[0].elements == 1 && !calls[0].call_site));
  const bool is_late_start = was_busy && (diagnosis.failure == Failure::init_timeout || clues.is_first);
  const bool is_side_work = clues.is_saving || clues.is_preparing || clues.peers_wait_for_root;

  std::vector<Circumstance> fits;
  const auto add_if = [&](bool holds, Circumstance circumstance) {
    if (holds) {
      fits.push_back(circumstance);
    }
  };
  add_if(cause == Cause::early_exit || ends_early, Circumstance::uneven_data);
  add_if(culprits == std::vector{0} &&
             (was_busy ? is_side_work : took_another_branch(analysis.job, diagnosis) && !ends_early),
         Circumstance::rank_0_work);
  add_if(((was_busy || cause == Cause::exception) && clues.is_saving) || clues.of_error == Circumstance::checkpoint,
         Circumstance::checkpoint);
  add_if(clues.of_error == Circumstance::full_disk, Circumstance::full_disk);
  add_if(is_late_start, Circumstance::late_start);
  add_if(took_another_branch(analysis.job, diagnosis), Circumstance::branch);
  return fits;
}

}  // namespace culprit
