#include "verdict/verdict.hpp"

#include <algorithm>
#include <tuple>

#include "rules/rules.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "verdict/host_evidence.hpp"
#include "verdict/unexplained.hpp"

namespace culprit {
namespace {

/// A finding, and the place of its rule among the decisions.
template <typename Found>
struct Candidate {
  Found found;
  std::size_t decision = 0;
};

std::string reason_of(const Finding& finding) { return finding.summary; }
std::string reason_of(const FailureFinding& finding) {
  return fmt::format("{}: {}", to_string(finding.failure), finding.reason);
}

std::string reason_of(const CauseFinding& finding) {
  return fmt::format("{}: {}", to_string(finding.cause), finding.note.empty() ? "by how the rank ended" : finding.note);
}

/// Every finding counts as outranked until it is chosen.
template <typename Found, typename Rules, typename... Inputs>
std::vector<Candidate<Found>> run(Rules rules, Question question, std::vector<Decision>& decisions,
                                  const Inputs&... inputs) {
  std::vector<Candidate<Found>> candidates;
  for (const auto& rule : rules) {
    Outcome<Found> outcome = rule.check(inputs...);
    Decision& decision = decisions.emplace_back(Decision{std::string(rule.name), question});
    if (Found* found = std::get_if<Found>(&outcome)) {
      decision.outcome = Decision::Outcome::outranked;
      decision.reason = reason_of(*found);
      candidates.push_back({std::move(*found), decisions.size() - 1});
    } else {
      decision.reason = std::get<Declined>(outcome).reason;
    }
  }
  return candidates;
}

bool decides(const Finding& finding) {
  return !finding.culprits.empty() || !finding.hosts.empty() || finding.conclusive;
}

struct CulpritChoice {
  std::optional<Finding> finding;
  std::vector<std::size_t> decisions;  ///< Of the rules that went into it, the strongest first.
};

/// Picks the strongest finding that names a culprit or explains the failure without one, and adds the culprits of
/// equally strong findings. If there is no such finding, picks the strongest of the rest.
CulpritChoice choose_culprit(std::vector<Candidate<Finding>> candidates) {
  for (Candidate<Finding>& candidate : candidates) {
    sort_unique(candidate.found.culprits);
    sort_unique(candidate.found.suspects);
  }
  std::ranges::stable_sort(candidates, {}, [](const Candidate<Finding>& candidate) {
    return std::tuple(!decides(candidate.found), candidate.found.basis, candidate.found.culprits.empty());
  });
  if (candidates.empty()) {
    return {};
  }
  Finding chosen = std::move(candidates.front().found);
  std::vector<std::size_t> decisions = {candidates.front().decision};
  for (const auto& [other, decision] : std::span(candidates).subspan(1)) {
    // Only `own_record` findings merge, since ranks can be absent for different reasons at once. Two witnesses or
    // mismatches that disagree weaken each other.
    if (chosen.basis == Basis::own_record && other.basis == chosen.basis && !chosen.culprits.empty() &&
        !std::ranges::includes(chosen.culprits, other.culprits)) {
      append(chosen.culprits, other.culprits);
      sort_unique(chosen.culprits);
      chosen.notes.push_back("Also, " + other.summary + ".");
      append(chosen.evidence, other.evidence);
      decisions.push_back(decision);
    }
  }
  if (!chosen.culprits.empty()) {
    chosen.suspects.clear();
  }
  return {std::move(chosen), std::move(decisions)};
}

Failure choose_failure(const Analysis& analysis, const Finding* culprit, std::vector<Decision>& decisions) {
  const auto candidates = run<FailureFinding>(failure_rules(), Question::failure, decisions, analysis, culprit);
  if (candidates.empty()) {
    return Failure::none;
  }
  decisions[candidates.front().decision].outcome = Decision::Outcome::chosen;
  return candidates.front().found.failure;
}

/// Returns the decision that gave the cause, if a rule for causes did.
std::optional<std::size_t> choose_cause(const Analysis& analysis, Verdict& verdict) {
  Finding& finding = verdict.finding;
  if (finding.culprits.empty()) {
    for (const Rule<CauseCheck>& rule : cause_rules()) {
      verdict.decisions.push_back(
          {std::string(rule.name), Question::cause, Decision::Outcome::declined, "no rank is named"});
    }
    return std::nullopt;
  }
  const FirstCulprit culprit{finding.culprits.front(), finding.culprits.size() == 1};
  const Report* stack = first_report<Stack>(analysis.job.ranks[culprit.rank].reports);
  if (stack != nullptr && !stack->as<Stack>().in_collective && !stack->as<Stack>().site.empty()) {
    finding.notes.push_back(fmt::format("{} stack shows it at {}.", culprit.its(), stack->as<Stack>().site));
    finding.evidence.push_back(stack->source);
  }
  for (const auto& [cause, decision] :
       run<CauseFinding>(cause_rules(), Question::cause, verdict.decisions, analysis, culprit)) {
    if (cause.refines != finding.cause) {
      continue;
    }
    finding.cause = cause.cause;
    finding.error = cause.error;
    if (!cause.note.empty()) {
      finding.notes.push_back(cause.note);
    }
    if (cause.source) {
      finding.evidence.push_back(*cause.source);
    }
    return decision;
  }
  return std::nullopt;
}

/// Whether a cited line is tied to a culprit only by the application's label or by assumption, which lowers the
/// confidence. A recorded exit or a dump of that rank makes up for it.
bool rests_on_weak_claim(const Job& job, const Finding& finding) {
  return std::ranges::any_of(finding.evidence, [&](const Source& source) {
    return source.rank && source.rank_source >= RankSource::application &&
           std::ranges::binary_search(finding.culprits, *source.rank) && !job.ranks[*source.rank].exit &&
           !job.ranks[*source.rank].dump;
  });
}

Confidence confidence_of(const Job& job, const Finding& finding) {
  if (!decides(finding)) {
    return Confidence::low;
  }
  return finding.basis <= Basis::witness && !finding.indirect && !rests_on_weak_claim(job, finding)
             ? Confidence::high
             : Confidence::medium;
}

}  // namespace

Verdict reach_verdict(const Analysis& analysis) {
  Verdict verdict;
  std::vector<Decision>& decisions = verdict.decisions;
  CulpritChoice culprit = choose_culprit(run<Finding>(culprit_rules(), Question::culprit, decisions, analysis));
  verdict.failure = choose_failure(analysis, culprit.finding ? &*culprit.finding : nullptr, decisions);
  if (culprit.finding && verdict.failure != Failure::none && verdict.failure != Failure::cancelled) {
    verdict.finding = std::move(*culprit.finding);
    verdict.rule = decisions[culprit.decisions.front()].rule;
    for (const std::size_t decision : culprit.decisions) {
      decisions[decision].outcome = Decision::Outcome::chosen;
    }
  } else {
    verdict.finding = describe_ending(analysis, verdict.failure);
  }
  const std::optional<std::size_t> cause_decision = choose_cause(analysis, verdict);
  const std::optional<Cause> cause = verdict.finding.cause;
  add_host_evidence(analysis, verdict.failure, verdict.finding);
  // A GPU fault in the host's files outranks the rank's own last lines.
  if (cause_decision && verdict.finding.cause == cause) {
    decisions[*cause_decision].outcome = Decision::Outcome::chosen;
  }
  verdict.confidence = confidence_of(analysis.job, verdict.finding);
  return verdict;
}

}  // namespace culprit
