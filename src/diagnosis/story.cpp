#include "diagnosis/story.hpp"

#include <algorithm>

#include "culprit/analyze.hpp"
#include "diagnosis/moments.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

std::string explain_wait(const Diagnosis& diagnosis, const RankStatus& status) {
  const auto link = std::ranges::find_if(diagnosis.waits, [&](const WaitLink& one) {
    return std::ranges::find(one.ranks, status.rank) != one.ranks.end();
  });
  const std::string operation = status.waiting_in ? "had issued " + *status.waiting_in + ", and " : "";
  std::string text = fmt::format(
      "it {}was waiting{}.", operation,
      link != diagnosis.waits.end() && !link->waits_for.empty() ? " for " + name_ranks(link->waits_for) : "");
  if (!diagnosis.reporters.empty() && diagnosis.reporters.front() == status.rank) {
    text += " It reported the error first, as a rank that waits does.";
  }
  return text;
}

std::string explain_fate(const Diagnosis& diagnosis, const RankStatus& status) {
  switch (status.fate) {
    case Fate::waiting:
      return explain_wait(diagnosis, status);
    case Fate::stopped:
      return "the launcher, or the death of a peer, ended it.";
    case Fate::failed:
      return diagnosis.culprits.empty() ? "it failed, but nothing sets it apart from the other ranks."
                                        : "it failed too, but the culprit's failure explains that, or came first.";
    case Fate::frozen:
      return "its watchdog was stuck, as that of a rank that only waits can be.";
    case Fate::left:
      return "it exited without an error, and no rank is shown to have waited for it.";
    case Fate::unknown:
      return "these files say nothing of it, so they do not clear it either.";
    case Fate::silent:
      return "its log holds no error, and no rank is shown to have waited for it alone.";
    default:
      return "no operation that timed out is shown to have waited for it.";
  }
}

std::string judge_rank(const Diagnosis& diagnosis, Rank rank) {
  const auto is_among = [&](const std::vector<Party>& parties) {
    return std::ranges::find(parties, rank, &Party::rank) != parties.end();
  };
  if (diagnosis.failure == Failure::none || diagnosis.failure == Failure::cancelled) {
    const auto slow =
        std::ranges::find(diagnosis.stragglers, rank, [](const Straggler& one) { return one.party.rank; });
    return fmt::format("Rank {} is no culprit, since no rank failed.{}", rank,
                       slow != diagnosis.stragglers.end() ? " " + slow->summary : "");
  }
  if (is_among(diagnosis.culprits)) {
    return fmt::format("Rank {} is {} culprit, by the rule {}.", rank, diagnosis.culprits.size() == 1 ? "the" : "a",
                       diagnosis.rule.value_or("that --why shows"));
  }
  if (is_among(diagnosis.suspects)) {
    return fmt::format("Rank {} is a suspect: these files neither convict it nor clear it.", rank);
  }
  return fmt::format("Rank {} is not named as the culprit: {}", rank, explain_fate(diagnosis, diagnosis.ranks[rank]));
}

}  // namespace

RankStory tell_story(const Job& job, const Diagnosis& diagnosis, Rank rank) {
  if (rank < 0 || rank >= job.size()) {
    throw InputError(job.ranks.empty()
                         ? fmt::format("there is no rank {}: no line in these files names a rank", rank)
                         : fmt::format("there is no rank {}: these files know of ranks 0 to {}", rank, job.size() - 1));
  }
  return {rank, judge_rank(diagnosis, rank), list_moments(job, diagnosis, rank)};
}

}  // namespace culprit
