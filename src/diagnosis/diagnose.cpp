#include "diagnosis/diagnose.hpp"

#include <algorithm>

#include "advice/advice.hpp"
#include "advice/known_error.hpp"
#include "diagnosis/chain.hpp"
#include "diagnosis/cost.hpp"
#include "diagnosis/fingerprint.hpp"
#include "diagnosis/last_words.hpp"
#include "diagnosis/publish.hpp"
#include "diagnosis/rank_status.hpp"
#include "diagnosis/stragglers.hpp"
#include "diagnosis/times.hpp"
#include "model/damage.hpp"
#include "rules/common/citations.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"
#include "verdict/verdict.hpp"

namespace culprit {
namespace {

/// Says why the obvious suspects, the first rank to report and the one that torchrun blamed, are not the culprits.
std::optional<std::string> clear_the_obvious(const Analysis& analysis, const Diagnosis& diagnosis,
                                             const Finding& finding) {
  const auto is_victim = [&](Rank rank) {
    return analysis.fates[rank] == Fate::waiting && !std::ranges::binary_search(finding.culprits, rank);
  };
  const std::vector<Rank> blamed = filtered(diagnosis.launcher_blamed, is_victim);
  const bool clears_reporter = !diagnosis.reporters.empty() && is_victim(diagnosis.reporters.front());
  if (blamed.empty() && !clears_reporter) {
    return std::nullopt;
  }
  const std::string_view error = analysis.alarms.comm_error_first ? "error" : "timeout";
  const std::string reported =
      clears_reporter ? fmt::format("rank {} reported the {} first", diagnosis.reporters.front(), error) : "";
  const bool are_same = clears_reporter && blamed == std::vector{diagnosis.reporters.front()};
  std::string text = reported;
  if (!blamed.empty()) {
    text += fmt::format("{}torchrun blamed {}", clears_reporter ? " and " : "", are_same ? "it" : name_ranks(blamed));
  }
  text = clears_reporter ? capitalised(text) : text;
  if (finding.culprits.empty()) {
    return text + "; that is no sign of guilt.";
  }
  const bool is_one = are_same || blamed.size() + (clears_reporter ? 1 : 0) == 1;
  return text + (is_one ? "; it was only waiting." : "; they were only waiting.");
}

std::string describe_history(const Job& job) {
  std::string text = fmt::format("The job went on after {}", counted(job.survived_count, "earlier error"));
  if (!job.survived.empty()) {
    const Evidence place = to_evidence(job, {job.survived.front().report.source}).front();
    text +=
        fmt::format("{} at {}:{}", job.survived_count > 1 ? ", one of them" : ",", place.file, place.line.value_or(0));
  }
  return text + ".";
}

Coverage find_coverage(const Job& job) {
  Coverage coverage{.logs = job.log_count, .host_files = job.host_file_count};
  for (Rank rank = 0; rank < job.size(); ++rank) {
    const RankRecord& record = job.ranks[rank];
    coverage.dumps += record.dump ? 1 : 0;
    if (!record.dump) {
      coverage.ranks_without_dump.push_back(rank);
    }
    if (!record.has_error_log && record.reports.empty()) {
      coverage.ranks_without_log.push_back(rank);
    }
  }
  for (const FileId file : job.begun_mid_run) {
    coverage.logs_begun_mid_run.push_back(job.files[file]);
  }
  return coverage;
}

void mention_damage(Diagnosis& diagnosis) {
  const Skipped* damaged = damage_that_may_hide_failure(diagnosis);
  if (damaged == nullptr) {
    return;
  }
  if (!diagnosis.stragglers.empty()) {
    diagnosis.notes.push_back(fmt::format("A failure could be hidden: {} {}.", damaged->file, damaged->reason));
    return;
  }
  diagnosis.summary =
      fmt::format("No sign of failure in what could be read, but {} {}.", damaged->file, damaged->reason);
}

}  // namespace

Diagnosis diagnose(const Job& job, unsigned threads) {
  const Analysis analysis = build_analysis(job, threads);
  Verdict verdict = reach_verdict(analysis);
  const Failure failure = verdict.failure;
  const Finding& finding = verdict.finding;

  Diagnosis diagnosis{.failure = failure,
                      .cause = finding.cause.value_or(Cause::unknown),
                      .confidence = verdict.confidence,
                      .summary = capitalised(finding.summary) +
                                 (finding.summary.ends_with('.') || finding.summary.ends_with('!') ? "" : "."),
                      .notes = finding.notes,
                      .rule = verdict.rule,
                      .world_size = job.world_size_stated ? std::optional(job.size()) : std::nullopt,
                      .culprits = to_parties(job, finding.culprits),
                      .suspects = to_parties(job, finding.suspects),
                      .timeline = find_timeline(analysis, failure, finding.culprits),
                      .waits = trace_waits(analysis, finding.culprits),
                      .ranks = describe_ranks(analysis, finding.culprits, threads),
                      .evidence = to_evidence(job, finding.evidence),
                      .coverage = find_coverage(job),
                      .skipped = job.skipped};
  if (job.test) {
    diagnosis.notes.insert(diagnosis.notes.begin(), fmt::format("This is test {}.", *job.test));
  }
  for (const std::string& host : finding.hosts) {
    diagnosis.culprits.push_back(to_party(job, host));
  }
  if (failure == Failure::none || failure == Failure::cancelled) {
    const bool has_gaps =
        std::ranges::any_of(job.ranks, [&](const RankRecord& rank) { return job.log_count == 0 && !rank.dump; });
    diagnosis.confidence = job.skipped.empty() && !has_gaps ? Confidence::medium : Confidence::low;
  }
  diagnosis.reporters = ranks_in(alarms_of(analysis.alarms, failure));
  for (Rank rank = 0; rank < job.size(); ++rank) {
    if (job.ranks[rank].exit && job.ranks[rank].exit->root_cause) {
      diagnosis.launcher_blamed.push_back(rank);
    }
  }
  if (std::optional<std::string> note = clear_the_obvious(analysis, diagnosis, finding)) {
    diagnosis.notes.push_back(std::move(*note));
  }
  if (const std::vector<Party>& culprits = diagnosis.culprits;
      !culprits.empty() && culprits[0].node && culprits[0].host &&
      without_domain(*culprits[0].node) != without_domain(*culprits[0].host)) {
    diagnosis.notes.push_back(fmt::format("Host {} ran on node {}.", *culprits[0].host, *culprits[0].node));
  }
  const auto is_the_cause = [&](const SurvivedError& error) { return &error.report.as<Raised>() == finding.error; };
  if (job.survived_count > 0 && std::ranges::none_of(job.survived, is_the_cause)) {
    diagnosis.notes.push_back(describe_history(job));
  }
  diagnosis.scheduler = job.scheduler;
  diagnosis.job_id = job.job_id;
  add_cost(analysis, finding.culprits, diagnosis);
  diagnosis.calls = finding.calls;
  diagnosis.decisions = std::move(verdict.decisions);
  diagnosis.host_events = describe_host_events(analysis, finding);
  add_stragglers(analysis, diagnosis);
  diagnosis.last_words = find_last_words(job, finding);
  diagnosis.fits = find_circumstances(analysis, diagnosis);
  diagnosis.fingerprint = make_fingerprint(analysis, finding, diagnosis);
  if (std::optional<FoundError> known = find_known_error(analysis, finding, failure)) {
    diagnosis.known_error = std::move(known->error);
    std::vector<Source> lines = finding.evidence;
    add_evidence(lines, known->line);
    diagnosis.evidence = to_evidence(job, lines);
  }
  const std::vector<FoundLead> leads = find_leads(analysis, diagnosis);
  for (const FoundLead& lead : leads) {
    diagnosis.leads.push_back({lead.kind, lead.text, lead.ranks, to_evidence(job, lead.evidence)});
  }
  mention_damage(diagnosis);
  advise(analysis, finding, leads, diagnosis);
  mask_secrets_in(diagnosis);
  return diagnosis;
}

}  // namespace culprit
