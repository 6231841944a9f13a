#include "diagnosis/attempts.hpp"

#include <algorithm>

#include "culprit/analyze.hpp"
#include "diagnosis/diagnose.hpp"
#include "history/judge.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

bool got_past_start_up(const Job& job, const Diagnosis& diagnosis, bool others_print_progress) {
  if (job.find<Progress>() != nullptr || job.find<Timeout>() != nullptr) {
    return true;
  }
  return !others_print_progress && diagnosis.failure != Failure::init_timeout && diagnosis.failure != Failure::unknown;
}

Attempt summarise(int index, const Job& job, const Diagnosis& diagnosis) {
  Attempt attempt{.attempt = index,
                  .test = job.test,
                  .failure = diagnosis.failure,
                  .cause = diagnosis.cause,
                  .confidence = diagnosis.confidence,
                  .summary = diagnosis.summary,
                  .culprits = diagnosis.culprits,
                  .suspects = diagnosis.suspects,
                  .fingerprint = diagnosis.fingerprint,
                  .last_step = diagnosis.timeline.last_step,
                  .noticed_at = diagnosis.timeline.noticed_at,
                  .first_reporter = diagnosis.reporters.empty() ? std::nullopt : std::optional(diagnosis.reporters[0]),
                  .plan = diagnosis.plan,
                  .times = diagnosis.times,
                  .cost = diagnosis.cost};
  for (const Host& host : job.hosts) {
    if (!host.node.empty()) {
      attempt.nodes.push_back(host.node);
    }
  }
  sort_unique(attempt.nodes);
  return attempt;
}

/// If the failure repeats across attempts, takes the advice from their history. This is what stops a restart loop.
void weigh_earlier_attempts(Diagnosis& diagnosis) {
  std::vector<Incident> incidents;
  for (const Attempt& attempt : diagnosis.attempts) {
    if (attempt.attempt <= diagnosis.attempt && is_incident(attempt) && !attempt.test) {
      incidents.push_back({"", attempt});
    }
  }
  if (incidents.size() < 2 || incidents.back().attempt.attempt != diagnosis.attempt) {
    return;
  }
  Judgement judgement = judge_incidents(std::move(incidents), diagnosis.scheduler);
  History& history = judgement.history;
  if (!judgement.repeats) {
    return;
  }
  diagnosis.notes.insert(diagnosis.notes.begin(), history.summary);
  if (history.plan.action != diagnosis.plan.action || !history.plan.drain.empty() || !history.plan.exclude.empty()) {
    diagnosis.plan = std::move(history.plan);
    diagnosis.next_steps = std::move(history.next_steps);
    diagnosis.commands = std::move(history.commands);
  }
}

}  // namespace

Diagnosis diagnose_attempts(const std::vector<Job>& attempts, std::optional<int> wanted, unsigned threads) {
  if (wanted && (*wanted < 0 || *wanted >= std::ssize(attempts))) {
    throw InputError(fmt::format("there is no attempt {}: these files hold {}, counted from 0", *wanted,
                                 counted(attempts.size(), "attempt")));
  }
  const bool prints_progress =
      std::ranges::any_of(attempts, [](const Job& job) { return job.find<Progress>() != nullptr; });
  std::vector<Attempt> summaries;
  Diagnosis chosen;
  int best_claim = 0;
  for (int index = 0; index < std::ssize(attempts); ++index) {
    const Job& job = attempts[index];
    Diagnosis diagnosis = diagnose(job, threads);
    const bool failed = is_incident(summaries.emplace_back(summarise(index, job, diagnosis)));
    const int claim = failed ? 1 + static_cast<int>(job.test || got_past_start_up(job, diagnosis, prints_progress)) : 0;
    if (wanted ? index == *wanted : claim >= best_claim) {
      chosen = std::move(diagnosis);
      chosen.attempt = index;
      best_claim = claim;
    }
  }
  chosen.attempts = std::move(summaries);
  weigh_earlier_attempts(chosen);
  return chosen;
}

}  // namespace culprit
