#include "culprit/gate.hpp"

#include <algorithm>
#include <map>
#include <sstream>

#include "culprit/report.hpp"
#include "gate/baseline.hpp"
#include "model/damage.hpp"
#include "model/vocabulary.hpp"
#include "pipeline/gather.hpp"
#include "pipeline/many_jobs.hpp"
#include "util/format.hpp"
#include "util/nearest.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Outcome = GateJob::Outcome;

void check_words(const std::vector<std::string>& typed) {
  std::vector<std::string_view> words = words_up_to(last_failure);
  append(words, words_up_to(last_cause));
  append(words, words_up_to(last_action));
  std::erase(words, "none");
  for (const std::string& word : typed) {
    if (std::ranges::find(words, word) == words.end()) {
      throw InputError(printable(fmt::format("--fail-on: \"{}\" is no failure, cause or action; did you mean {}?", word,
                                             nearest_word(lower_case(word), words).word)));
    }
  }
}

bool is_minded(const Attempt& attempt, const std::vector<std::string>& words) {
  const auto fits = [&](const std::string& word) {
    return word == to_string(attempt.failure) || word == to_string(attempt.cause) ||
           word == to_string(attempt.plan.action);
  };
  if (attempt.failure == Failure::none) {
    return attempt.cause == Cause::straggler && std::ranges::find(words, to_string(attempt.cause)) != words.end();
  }
  return words.empty() || std::ranges::any_of(words, fits);
}

Attempt bad_exit(int code) {
  return {.failure = Failure::unknown,
          .cause = Cause::unknown,
          .summary = fmt::format("The job exited with code {}, and its files do not say why.", code),
          .fingerprint = "failure=unknown cause=unknown",
          .plan = {Action::collect_more}};
}

/// A straggler does not end the job, so no attempt has it as its cause. This makes an attempt that does.
Attempt slow_run(const Diagnosis& diagnosis) {
  Attempt attempt{.attempt = diagnosis.attempt,
                  .cause = Cause::straggler,
                  .confidence = diagnosis.confidence,
                  .summary = diagnosis.stragglers.front().summary,
                  .culprits = transformed(diagnosis.stragglers, &Straggler::party),
                  .fingerprint = "failure=none cause=straggler",
                  .times = diagnosis.times};
  std::ranges::sort(attempt.culprits, {}, &Party::rank);
  return attempt;
}

class Gate {
 public:
  explicit Gate(const GateOptions& gate) : gate_(gate) {
    check_words(gate.fail_on);
    if (gate.baseline) {
      baseline_ = parse_baseline(read_setting(*gate.baseline), gate.baseline->string());
    }
    was_used_.resize(baseline_.size());
  }

  GateJob judge(const FoundJob& found, JobResult& result) {
    GateJob job{.job = found.name, .outcome = Outcome::broken, .summary = result.error, .job_id = found.id};
    if (!result.diagnosis) {
      if (result.has_sound_log && gate_.is_exit_code_known && gate_.exit_code == 0) {
        job.outcome = Outcome::passed;
        job.summary = "The job exited with code 0, and its log shows no failure.";
      }
      return job;
    }
    Diagnosis& diagnosis = *result.diagnosis;
    job.job_id = diagnosis.job_id;
    if (const Skipped* damaged = damage_that_may_hide_failure(diagnosis)) {
      job.summary = fmt::format("No failure shows, but {} {}.", damaged->file, damaged->reason);
      return job;
    }
    diagnosis.attempts[diagnosis.attempt].plan = diagnosis.plan;
    if (diagnosis.failure == Failure::none && gate_.exit_code != 0) {
      diagnosis.attempts = {bad_exit(gate_.exit_code)};
      diagnosis.summary = diagnosis.attempts.front().summary;
    }
    weigh(diagnosis, found, job);
    return job;
  }

  std::vector<std::string> gone() const {
    std::vector<std::string> entries;
    for (std::size_t index = 0; index < baseline_.size(); ++index) {
      const BaselineEntry& entry = baseline_[index];
      if (!was_used_[index]) {
        entries.push_back(entry.fingerprint + (entry.job ? ", of " + *entry.job : ""));
      }
    }
    return entries;
  }

 private:
  /// The first release took each path for one job, so its entries name the path that was given.
  bool is_excused(const FoundJob& job, const GateFailure& failure) {
    bool excused = false;
    for (std::size_t index = 0; index < baseline_.size(); ++index) {
      const auto is_named = [&](const std::filesystem::path& path) { return excuses(baseline_[index], path, failure); };
      if (is_named(job.name) || std::ranges::any_of(job.paths, is_named)) {
        was_used_[index] = excused = true;
      }
    }
    return excused;
  }

  void weigh(const Diagnosis& diagnosis, const FoundJob& found, GateJob& job) {
    job.outcome = Outcome::passed;
    job.summary = (diagnosis.failure == Failure::none ? "" : "Not in --fail-on: ") + diagnosis.summary;
    std::vector<Attempt> attempts = diagnosis.attempts;
    if (!diagnosis.stragglers.empty() && diagnosis.cause != Cause::straggler) {
      attempts.insert(attempts.begin(), slow_run(diagnosis));
    }
    for (const Attempt& attempt : attempts) {
      const int exit_code =
          diagnosis.failure == Failure::none && attempt.failure != Failure::none ? gate_.exit_code : 0;
      const bool excused = is_excused(found, {attempt, false, exit_code});
      if (!is_minded(attempt, gate_.fail_on)) {
        continue;
      }
      job.failures.push_back({attempt, excused, exit_code});
      const Outcome outcome = excused ? Outcome::excused : Outcome::failed;
      if (outcome > job.outcome || (outcome == job.outcome && attempt.attempt == diagnosis.attempt)) {
        job.outcome = outcome;
        job.summary = (attempt.test ? *attempt.test + ": " : "") + attempt.summary;
      }
    }
    if (job.outcome == Outcome::failed) {
      std::ostringstream report;
      write_text(report, diagnosis);
      job.report = report.str();
    }
  }

  const GateOptions& gate_;
  std::vector<BaselineEntry> baseline_;
  std::vector<bool> was_used_;
};

}  // namespace

int GateResult::exit_status() const {
  const auto any = [&](Outcome outcome) { return std::ranges::find(jobs, outcome, &GateJob::outcome) != jobs.end(); };
  return any(Outcome::broken) ? 2 : static_cast<int>(any(Outcome::failed));
}

void GateResult::excuse_all() {
  for (GateJob& job : jobs) {
    job.outcome = job.outcome == Outcome::failed ? Outcome::excused : job.outcome;
    for (GateFailure& failure : job.failures) {
      failure.excused = true;
    }
  }
}

GateResult run_gate(const std::vector<std::filesystem::path>& jobs, const GateOptions& gate, const Options& options) {
  Gate keeper(gate);
  std::map<JobOrder, GateJob> judged;
  for_each_job(jobs, JobReader(options), [&](const JobOrder& order, const FoundJob& job, JobResult& read) {
    judged[order] = keeper.judge(job, read);
  });
  GateResult result;
  for (auto& [order, job] : judged) {
    result.jobs.push_back(std::move(job));
  }
  result.gone = keeper.gone();
  return result;
}

}  // namespace culprit
