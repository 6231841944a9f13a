#include "culprit/analyze.hpp"

#include <algorithm>

#include "assemble/assemble.hpp"
#include "pipeline/activity.hpp"
#include "pipeline/gather.hpp"
#include "verdict/diagnose.hpp"

namespace culprit {

Diagnosis analyze(const std::vector<std::filesystem::path>& paths, const Options& options) {
  ActivityTicker ticker(options);
  std::vector<FileFacts> files = gather(paths, options, {}, ticker.meter());
  if (std::ranges::none_of(files, tells_of_a_job)) {
    refuse(paths, files);
  }
  // A statement of its own, so that the files' facts are freed before the analysis needs the room.
  const std::vector<Job> attempts = assemble(std::move(files), options);
  return diagnose_attempts(attempts, options.attempt);
}

}  // namespace culprit
