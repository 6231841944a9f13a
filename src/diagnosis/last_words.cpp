#include "diagnosis/last_words.hpp"

#include <algorithm>

#include "diagnosis/publish.hpp"
#include "rules/common/wording.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

/// What there is to read of the moment at which the culprit stopped.
struct Clues {
  std::string own;        ///< Its last line, its stack and its errors, in lower case.
  std::string peers;      ///< The operation in which it is awaited, and where that was called.
  bool is_first = false;  ///< The job had not yet finished a collective or a step.
};

Clues gather_clues(const Analysis& analysis, const Diagnosis& diagnosis, Rank rank) {
  const Job& job = analysis.job;
  Clues clues;
  if (diagnosis.last_words && !diagnosis.last_words->lines.empty()) {
    // A step line may mention anything, and says only that all was well.
    const std::string& text = diagnosis.last_words->lines.back().text;
    clues.own = contains(text, "loss") && contains_any(text, {"step", "iter"}) ? "" : text;
  }
  for (const Report& report : job.ranks[rank].reports) {
    if (const auto* raised = std::get_if<Raised>(&report.event); raised != nullptr && raised->cause) {
      clues.own += " " + raised->text + " " + raised->site;
    } else if (const auto* stack = std::get_if<Stack>(&report.event); stack != nullptr && !stack->in_collective) {
      clues.own += " " + stack->site;
    }
  }
  for (const OwnFailure& failure : analysis.own_failures) {
    if (failure.rank == rank && failure.error != nullptr) {
      clues.own += " " + failure.error->as<Raised>().text + " " + failure.error->as<Raised>().site;
    }
  }
  if (const Stall* stall = stall_awaiting(analysis, rank); stall != nullptr && stall->first.operation != nullptr) {
    const Call& call = job.call_of(*stall->first.operation);
    clues.peers = lower_case(call.name + " " + call.site);
    clues.is_first = stall->first.operation->seq <= 1 && stall->is_collective() && job.find<Progress>() == nullptr &&
                     job.ranks[rank].operations.size() <= 1;
  }
  clues.own = lower_case(clues.own);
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
  const auto is_saving = [](std::string_view text) {
    return contains_any(text, {"checkpoint", "saving", "save", "ckpt"});
  };
  // A rank whose data ran out goes on to the barrier after the loop, which a log shows as a call of one element.
  const std::vector<CallVariant>& calls = diagnosis.calls;
  const bool ends_early = calls.size() > 1 && calls[1].elements > 1000 && !is_saving(calls[0].call_site.value_or("")) &&
                          (calls[0].operation == "barrier" || (calls[0].elements == 1 && !calls[0].call_site));
  const bool is_late_start = was_busy && (diagnosis.failure == Failure::init_timeout || clues.is_first);
  const bool is_side_work =
      is_saving(clues.own + clues.peers) || clues.peers.starts_with("barrier") ||
      clues.peers.starts_with("broadcast") ||
      contains_any(clues.own, {"eval", "validat", "download", "upload", "preprocess", "tokeniz", "wandb"});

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
  add_if((was_busy || cause == Cause::exception) && is_saving(clues.own + clues.peers), Circumstance::checkpoint);
  add_if(contains_any(clues.own, {"no space left", "disk quota", "failed writing file", "unexpected pos"}),
         Circumstance::full_disk);
  add_if(is_late_start, Circumstance::late_start);
  add_if(took_another_branch(analysis.job, diagnosis), Circumstance::branch);
  return fits;
}

}  // namespace culprit
