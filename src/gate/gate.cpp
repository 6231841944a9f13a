#include "culprit/gate.hpp"

#include <algorithm>
#include <sstream>

#include "culprit/report.hpp"
#include "gate/baseline.hpp"
#include "model/vocabulary.hpp"
#include "pipeline/gather.hpp"
#include "pipeline/no_job.hpp"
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
  return attempt.failure != Failure::none && (words.empty() || std::ranges::any_of(words, fits));
}

Attempt bad_exit(int code) {
  return {.failure = Failure::unknown,
          .cause = Cause::unknown,
          .summary = fmt::format("The job exited with code {}, and its files do not say why.", code),
          .fingerprint = "failure=unknown cause=unknown",
          .plan = {Action::collect_more}};
}

class Gate {
 public:
  Gate(const GateOptions& gate, const Options& options) : gate_(gate), options_(options) {
    check_words(gate.fail_on);
    if (gate.baseline) {
      baseline_ = parse_baseline(read_setting(*gate.baseline), gate.baseline->string());
    }
    was_used_.resize(baseline_.size());
  }

  GateJob judge(const std::filesystem::path& path) {
    GateJob job{.job = path.string(), .outcome = Outcome::broken};
    Diagnosis diagnosis;
    try {
      diagnosis = analyze({path}, options_);
    } catch (const InputError& error) {
      job.summary = NoJobError::briefly(error);
      return job;
    }
    const auto damaged = std::ranges::find_if(diagnosis.skipped, &Skipped::damaged);
    if (diagnosis.failure == Failure::none && damaged != diagnosis.skipped.end()) {
      job.summary = fmt::format("No failure shows, but {} {}.", damaged->file, damaged->reason);
      return job;
    }
    diagnosis.attempts[diagnosis.attempt].plan = diagnosis.plan;
    if (diagnosis.failure == Failure::none && gate_.exit_code != 0) {
      diagnosis.attempts = {bad_exit(gate_.exit_code)};
      diagnosis.summary = diagnosis.attempts.front().summary;
    }
    weigh(diagnosis, job);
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
  bool is_excused(const std::string& job, const GateFailure& failure) {
    bool excused = false;
    for (std::size_t index = 0; index < baseline_.size(); ++index) {
      if (excuses(baseline_[index], job, failure)) {
        was_used_[index] = excused = true;
      }
    }
    return excused;
  }

  void weigh(const Diagnosis& diagnosis, GateJob& job) {
    job.outcome = Outcome::passed;
    job.summary = (diagnosis.failure == Failure::none ? "" : "Not in --fail-on: ") + diagnosis.summary;
    for (const Attempt& attempt : diagnosis.attempts) {
      const int exit_code = diagnosis.failure == Failure::none ? gate_.exit_code : 0;
      const bool excused = is_excused(job.job, {attempt, false, exit_code});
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
  const Options& options_;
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
  Gate keeper(gate, options);
  GateResult result;
  for (const std::filesystem::path& path : jobs) {
    result.jobs.push_back(keeper.judge(path));
  }
  result.gone = keeper.gone();
  return result;
}

}  // namespace culprit
