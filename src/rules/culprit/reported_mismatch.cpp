// The library itself detected a mismatch: by TORCH_DISTRIBUTED_DEBUG=DETAIL, or because a rank received too much data.

#include <algorithm>
#include <map>

#include "model/exit_code.hpp"
#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "rules/culprit/group_numbering.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

struct ReportedCall {
  std::vector<Rank> ranks;
  const Report* report = nullptr;
};

/// Each rank's account of its own call is reliable; its account of the other rank's is not.
void compare_fingerprints(const Job& job, std::vector<ReportedCall> variants, Finding& finding) {
  std::ranges::stable_sort(variants, std::greater(), [](const ReportedCall& variant) { return variant.ranks.size(); });
  const ReportedCall& common = variants.front();
  std::vector<Rank> odd;
  for (std::size_t i = 1; i < variants.size(); ++i) {
    append(odd, variants[i].ranks);
  }
  if (const std::optional<GroupRank> named = common.report->as<CallMismatch>().other; odd.empty() && named) {
    // The odd rank may have been stopped before it printed. The others name it, by its position in their group.
    GroupNumbering numbering(job);
    numbering.add(*named);
    bool all_name_it = true;
    for (const Rank rank : common.ranks) {
      const auto& own = first_report<CallMismatch>(job.ranks[rank].reports)->as<CallMismatch>();
      all_name_it = all_name_it && own.other == named;
      numbering.add(own.self.value_or(*named), rank);
    }
    if (all_name_it && numbering.is_likely_global(*named)) {
      odd.push_back(index_of(*named));
      finding.indirect = !numbering.is_proved_global(*named);
    }
  }
  const bool is_clear = !odd.empty() && common.ranks.size() >= 2 && common.ranks.size() > odd.size();
  (is_clear ? finding.culprits : finding.suspects) = odd;
  if (is_clear) {
    finding.summary = fmt::format("{} issued another call than {} peers, and the library's own check caught it",
                                  who(job, odd), agree(odd, "its", "their"));
  } else {
    append(finding.suspects, common.ranks);
    finding.summary = "the ranks issued different calls, and nothing shows which is right";
  }
  for (std::size_t i = std::min<std::size_t>(variants.size(), 2); i-- > 0;) {
    finding.notes.push_back(fmt::format("{} had {}.", capitalised(name_ranks(variants[i].ranks)),
                                        variants[i].report->as<CallMismatch>().own_call));
    finding.evidence.push_back(variants[i].report->source);
  }
}

/// The rank that received too much data is blamed only if the dumps of all the other ranks agree.
void judge_receiver(const Analysis& analysis, std::optional<Rank> receiver, Finding& finding) {
  const Job& job = analysis.job;
  std::vector<Rank> aborted;
  for (Rank rank = 0; rank < job.size(); ++rank) {
    const std::optional<Exit>& exit = job.ranks[rank].exit;
    if (exit && exit->kind == Exit::Kind::by_itself && signal_of(exit->code) == SIGABRT) {
      aborted.push_back(rank);
    }
  }
  receiver = !receiver && aborted.size() == 1 ? std::optional(aborted.front()) : receiver;
  std::vector<const Operation*> last_calls;
  for (Rank rank = 0; rank < job.size(); ++rank) {
    if (rank != receiver && job.ranks[rank].has_whole_dump() && !job.ranks[rank].operations.empty()) {
      last_calls.push_back(&job.ranks[rank].operations.back());
    }
  }
  const bool others_agree = last_calls.size() >= 2 && std::ssize(last_calls) == job.size() - 1 &&
                            std::ranges::all_of(last_calls, [&](const Operation* call) {
                              const Operation& first = *last_calls.front();
                              return job.groups[call->group].is_default && call->seq == first.seq &&
                                     as_the_library_sees(job.call_of(*call)) == as_the_library_sees(job.call_of(first));
                            });
  if (receiver && others_agree) {
    finding.culprits = {*receiver};
    finding.indirect = true;
    finding.summary = fmt::format("{} expected less data than its peers sent; their dumps all agree up to {}",
                                  who(job, finding.culprits), name_operation(job, *last_calls.front()));
  } else {
    finding.suspects = receiver ? std::vector{*receiver} : aborted;
    finding.summary =
        fmt::format("the ranks passed different sizes; {} received too much, which does not show who was wrong",
                    receiver ? who(job, {*receiver}) : "a rank");
  }
}

}  // namespace

Outcome<Finding> check_reported_mismatch(const Analysis& analysis) {
  const Job& job = analysis.job;
  std::map<std::string, ReportedCall> by_call;
  std::optional<Alarm> first;
  job.for_each<CallMismatch>([&](std::optional<Rank> rank, const Report& report) {
    first = first ? first : Alarm{rank, &report};
    const std::string& call = report.as<CallMismatch>().own_call;
    if (rank && !call.empty() && &report == first_report<CallMismatch>(job.ranks[*rank].reports)) {
      by_call[call].ranks.push_back(*rank);
      by_call[call].report = &report;
    }
  });
  // After a timeout's abort, ranks exchange garbage.
  if (!first || !analysis.alarms.comm_error_first) {
    return Declined{"the library reported no mismatch before a timeout"};
  }
  Finding finding{.basis = Basis::disagreement, .cause = Cause::collective_mismatch, .conclusive = true};
  if (by_call.empty()) {
    finding.evidence.push_back(first->report->source);
    judge_receiver(analysis, first->report->as<CallMismatch>().own_call.empty() ? first->rank : std::nullopt, finding);
    return finding;
  }
  std::vector<ReportedCall> variants;
  variants.reserve(by_call.size());
  for (auto& [call, variant] : by_call) {
    variants.push_back(std::move(variant));
  }
  compare_fingerprints(job, std::move(variants), finding);
  return finding;
}

}  // namespace culprit
