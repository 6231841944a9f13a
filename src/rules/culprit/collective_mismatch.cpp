// Members issued different calls under one sequence number.

#include <algorithm>
#include <map>

#include "analysis/waits/expected_call.hpp"
#include "rules/common/citations.hpp"
#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

// A mismatch can finish with wrong data and hang the job a few collectives later.
constexpr std::int64_t rounds_to_look_back = 32;

using Variant = std::vector<Member>;

/// Groups the members by operation, size or dtype, whichever differs first, with the largest group first. A member that
/// lacks a field is left out of that comparison.
std::vector<Variant> find_variants(const Job& job, const std::vector<Member>& members) {
  if (std::ranges::all_of(
          members, [&](const Member& member) { return member.operation->call == members.front().operation->call; })) {
    return {};
  }
  // For a coalesced call, a log gives the size of the first tensor and a dump gives the total.
  const bool one_source = std::ranges::all_of(
      members, [&](const Member& member) { return member.operation->ordered == members.front().operation->ordered; });
  std::map<std::string, Variant> by_name;
  std::map<std::pair<std::string, std::int64_t>, Variant> by_size;
  std::map<std::string, Variant> by_dtype;
  for (const Member& member : members) {
    const Call call = as_the_library_sees(job.call_of(*member.operation));
    if (call.name.empty()) {
      continue;
    }
    by_name[call.name].push_back(member);
    if (call.input_elements && (one_source || call.name != "coalesced")) {
      by_size[{call.name, *call.input_elements}].push_back(member);
    }
    if (!call.dtype.empty()) {
      by_dtype[call.dtype].push_back(member);
    }
  }
  std::vector<Variant> variants;
  const auto take = [&](auto& sorted) {
    if (variants.empty() && sorted.size() > 1) {
      for (auto& [key, variant] : sorted) {
        variants.push_back(std::move(variant));
      }
    }
  };
  take(by_name);
  take(by_size);
  take(by_dtype);
  std::ranges::stable_sort(variants, std::greater(), &Variant::size);
  return variants;
}

std::vector<Member> members_with_a_record(const Stall& stall) {
  std::vector<Member> members;
  for (const auto* part : {&stall.joined, &stall.queued, &stall.finished}) {
    append(members, filtered(*part, [](const Member& member) { return member.operation != nullptr; }));
  }
  return members;
}

/// The first collective shortly before the stall on which the members already disagreed.
std::vector<Variant> find_earlier_variants(const Job& job, const Stall& stall) {
  const Operation& stuck = *stall.first.operation;
  std::map<std::int64_t, std::vector<Member>> rounds;
  for (const Rank rank : job.groups[stuck.group].members) {
    for (const Operation& operation : job.ranks[rank].operations) {
      if (operation.group == stuck.group && operation.seq && operation.seq < stuck.seq &&
          *operation.seq + rounds_to_look_back >= stuck.seq) {
        rounds[*operation.seq].push_back({rank, &operation});
      }
    }
  }
  for (const auto& [seq, members] : rounds) {
    if (std::vector<Variant> variants = find_variants(job, members); !variants.empty()) {
      return variants;
    }
  }
  return {};
}

std::vector<Variant> find_disagreement(const Job& job, const Stall& stall) {
  const std::vector<Member> members = members_with_a_record(stall);
  if (members.empty()) {
    return {};
  }
  const bool drifts = stall.is_collective() && job.groups[stall.first.operation->group].numbers_drift;
  const bool same_number = std::ranges::all_of(
      members, [&](const Member& member) { return member.operation->seq == members.front().operation->seq; });
  if (stall.is_collective() && !same_number) {
    return {};
  }
  std::vector<Variant> variants = find_variants(job, members);
  const bool is_unexplained = stall.has_every_member();
  if (stall.is_collective() && !drifts && (!variants.empty() || is_unexplained)) {
    if (std::vector<Variant> earlier = find_earlier_variants(job, stall); !earlier.empty()) {
      return earlier;
    }
  }
  return variants;
}

ExpectedCall::Kind expectation_of(const Job& job, const Variant& variant) {
  const Member& member =
      *std::ranges::max_element(variant, {}, [](const Member& one) { return one.operation->ordered; });
  return find_expected_call(job, job.ranks[member.rank], *member.operation).kind;
}

struct Judgement {
  std::optional<std::size_t> right;
  bool by_history = false;
};

/// Decides which call is right: by what the ranks called in earlier steps, or else by a clear majority. No rank, not
/// even rank 0, is assumed to be right.
Judgement judge(const Job& job, const std::vector<Variant>& variants) {
  constexpr std::size_t most_variants_judged = 16;
  std::vector<std::size_t> kept;
  std::size_t broken = 0;
  std::size_t voters = 0;
  for (std::size_t i = 0; i < variants.size(); ++i) {
    voters += variants[i].size();
    const ExpectedCall::Kind expectation =
        i < most_variants_judged ? expectation_of(job, variants[i]) : ExpectedCall::Kind::unknown;
    if (expectation == ExpectedCall::Kind::kept) {
      kept.push_back(i);
    }
    broken += expectation == ExpectedCall::Kind::broken ? 1 : 0;
  }
  const Operation& common = *variants.front().front().operation;
  const std::size_t most = variants.front().size();
  if (kept.size() == 1 && broken == variants.size() - 1) {
    // A majority at a new call site may be right: it may be saving its first checkpoint, which the others skipped.
    const Variant& usual = variants[kept.front()];
    const Call& usual_call = job.call_of(*usual.front().operation);
    const bool same_place = usual_call.name == job.call_of(common).name && usual_call.site == job.call_of(common).site;
    return usual.size() == most || same_place ? Judgement{kept.front(), true} : Judgement{};
  }
  const auto size = std::max<std::size_t>(voters, common.is_collective() ? job.groups[common.group].size : 2);
  const bool is_clear = 2 * most > size || (most >= 3 && voters == most + 1);
  return is_clear ? Judgement{0, false} : Judgement{};
}

Finding describe(const Job& job, const std::vector<Variant>& variants) {
  const Judgement judgement = judge(job, variants);
  Finding finding{.basis = Basis::disagreement, .cause = Cause::collective_mismatch, .conclusive = true};
  const Variant& right = variants[judgement.right.value_or(0)];
  const Variant& wrong = variants[judgement.right.value_or(0) == 0 ? 1 : 0];
  for (const Variant& variant : variants) {
    if (!judgement.right || &variant != &right) {
      append(judgement.right ? finding.culprits : finding.suspects, ranks_of(variant));
    }
  }
  const std::string place = name_stall(job, {.first = right.front()});
  if (judgement.right) {
    finding.indirect = !judgement.by_history && right.size() < 3;
    finding.summary = fmt::format("{} issued another call than {} peers at {}", who(job, finding.culprits),
                                  agree(finding.culprits, "its", "their"), place);
  } else {
    finding.summary = fmt::format("the ranks issued different calls at {}, and nothing shows which is right", place);
  }
  for (const Variant* variant : {&wrong, &right}) {
    const Call& call = job.call_of(*variant->front().operation);
    finding.calls.push_back({ranks_of(*variant), call.name, call.input_elements, unless_empty(call.dtype),
                             unless_empty(call.site), judgement.by_history && variant == &right,
                             unless_empty(call.shape)});
    add_evidence(finding.evidence, cite_entry(job, variant->front()));
  }
  return finding;
}

}  // namespace

Outcome<Finding> check_collective_mismatch(const Analysis& analysis) {
  std::optional<Finding> found;
  for (const Stall& stall : analysis.graph.stalls) {
    const std::vector<Variant> variants = find_disagreement(analysis.job, stall);
    // Once the ring buffer has wrapped, sends are matched to receives by guess, and a lagging rank is at an older one.
    const bool is_guess = !variants.empty() && !stall.is_collective() && !analysis.laggards.empty() &&
                          !variants.front().front().operation->pair_index;
    if (variants.empty() || is_guess) {
      continue;
    }
    Finding finding = describe(analysis.job, variants);
    sort_unique(finding.culprits);
    if (!found || (found->culprits.empty() && !finding.culprits.empty())) {
      found = std::move(finding);
    } else if (!std::ranges::includes(found->culprits, finding.culprits)) {
      constexpr std::size_t most_notes = 4;
      if (found->notes.size() < most_notes) {
        found->notes.push_back("Also, " + finding.summary + ".");
      }
      append(found->culprits, finding.culprits);
      sort_unique(found->culprits);
    }
  }
  if (!found) {
    return Declined{"no members issued different calls under one sequence number"};
  }
  return *found;
}

}  // namespace culprit
