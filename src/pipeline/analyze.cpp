#include "culprit/analyze.hpp"

#include <algorithm>

#include "assemble/assemble.hpp"
#include "culprit/entries.hpp"
#include "diagnosis/attempts.hpp"
#include "diagnosis/rounds.hpp"
#include "pipeline/activity.hpp"
#include "pipeline/gather.hpp"
#include "pipeline/no_job.hpp"

namespace culprit {

namespace {

/// A function of its own, so that the files' facts are freed before the analysis needs the room.
std::vector<Job> read_attempts(const std::vector<std::filesystem::path>& paths, const Options& options,
                               ActivityTicker& ticker) {
  std::vector<FileFacts> files = gather(paths, options, {}, ticker.meter());
  if (std::ranges::none_of(files, tells_of_a_job)) {
    throw NoJobError(paths, files);
  }
  return assemble(std::move(files), options);
}

}  // namespace

Diagnosis analyze(const std::vector<std::filesystem::path>& paths, const Options& options) {
  constexpr int rounds_in_a_timeline = 6;
  ActivityTicker ticker(options);
  const std::vector<Job> attempts = read_attempts(paths, options, ticker);
  Diagnosis diagnosis = diagnose_attempts(attempts, options.attempt);
  if (options.keep_context) {
    diagnosis.last_rounds = line_up_rounds(attempts[diagnosis.attempt], diagnosis, {.last = rounds_in_a_timeline}, 1);
  }
  return diagnosis;
}

Lineup line_up(const std::vector<std::filesystem::path>& paths, const EntriesQuery& query, const Options& options) {
  ActivityTicker ticker(options);
  const std::vector<Job> attempts = read_attempts(paths, options, ticker);
  const Diagnosis diagnosis = diagnose_attempts(attempts, options.attempt);
  const Job& job = attempts[diagnosis.attempt];
  return {line_up_rounds(job, diagnosis, query, job.groups.size()), diagnosis.skipped};
}

}  // namespace culprit
