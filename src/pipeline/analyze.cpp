#include "culprit/analyze.hpp"

#include "culprit/entries.hpp"
#include "diagnosis/attempts.hpp"
#include "diagnosis/moments.hpp"
#include "diagnosis/rounds.hpp"
#include "diagnosis/story.hpp"
#include "pipeline/activity.hpp"
#include "pipeline/compare.hpp"
#include "pipeline/gather.hpp"
#include "pipeline/job_reader.hpp"
#include "pipeline/one_job.hpp"

namespace culprit {

Diagnosis analyze(const std::vector<std::filesystem::path>& paths, const Options& options) {
  constexpr int rounds_in_a_timeline = 6;
  ActivityTicker ticker(options);
  const JobReader reader(options);
  std::vector<Job> attempts = read_one_job(paths, reader, ticker.meter());
  if (!options.healthy_job.empty()) {
    clear_usual_lines(attempts, options, ticker.meter());
  }
  Diagnosis diagnosis = reader.diagnose(attempts, threads_to_use(options));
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
  const std::vector<Job> attempts = read_one_job(paths, JobReader(options), ticker.meter());
  const Diagnosis diagnosis = diagnose_attempts(attempts, options.attempt, threads_to_use(options));
  const Job& job = attempts[diagnosis.attempt];
  return {line_up_rounds(job, diagnosis, query, job.groups.size()), diagnosis.skipped};
}

}  // namespace culprit
