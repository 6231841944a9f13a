#include "culprit/analyze.hpp"

#include <algorithm>

#include "assemble/assemble.hpp"
#include "culprit/entries.hpp"
#include "diagnosis/attempts.hpp"
#include "diagnosis/moments.hpp"
#include "diagnosis/rounds.hpp"
#include "diagnosis/story.hpp"
#include "pipeline/activity.hpp"
#include "pipeline/compare.hpp"
#include "pipeline/gather.hpp"
#include "pipeline/no_job.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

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

/// A failure is at the end of a log, which is the part that was lost.
void refuse_health_of_shrunken_log(const Diagnosis& diagnosis) {
  const auto shrunken = std::ranges::find(diagnosis.skipped, shrank_while_read, &Skipped::reason);
  if (diagnosis.failure == Failure::none && shrunken != diagnosis.skipped.end()) {
    throw InputError(
        printable(fmt::format("{} {}, so its end is lost and nothing says how the job ended; if it was rotated, run "
                              "again with the older file",
                              shrunken->file, shrunken->reason)));
  }
}

}  // namespace

Diagnosis analyze(const std::vector<std::filesystem::path>& paths, const Options& options) {
  constexpr int rounds_in_a_timeline = 6;
  ActivityTicker ticker(options);
  std::vector<Job> attempts = read_attempts(paths, options, ticker);
  if (!options.healthy_job.empty()) {
    clear_usual_lines(attempts, options, ticker.meter());
  }
  Diagnosis diagnosis = diagnose_attempts(attempts, options.attempt);
  refuse_health_of_shrunken_log(diagnosis);
  if (options.keep_context) {
    diagnosis.last_rounds = line_up_rounds(attempts[diagnosis.attempt], diagnosis, {.last = rounds_in_a_timeline}, 1);
  }
  if (options.keep_context || options.keep_moments) {
    diagnosis.moments = list_moments(attempts[diagnosis.attempt], diagnosis);
  }
  if (options.story_of) {
    diagnosis.story = tell_story(attempts[diagnosis.attempt], diagnosis, *options.story_of);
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
