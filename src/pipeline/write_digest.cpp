#include <algorithm>

#include "culprit/digest.hpp"
#include "digest/digest_file.hpp"
#include "pipeline/activity.hpp"
#include "pipeline/gather.hpp"
#include "pipeline/no_job.hpp"
#include "pipeline/save.hpp"
#include "util/text.hpp"

namespace culprit {

namespace fs = std::filesystem;

std::vector<Skipped> write_digest(const std::vector<fs::path>& paths, const fs::path& output, const std::string& host,
                                  const Options& options) {
  check_digest_output(output, paths);
  Options with_context = options;
  with_context.keep_context = true;
  ActivityTicker ticker(options);
  std::vector<FileFacts> files = gather(paths, with_context, {output}, ticker.meter());
  if (std::ranges::none_of(files, [](const FileFacts& facts) {
        return facts.log || facts.dump || !facts.hosts.empty() || !facts.placements.empty();
      })) {
    throw NoJobError(paths, files);
  }
  std::vector<Skipped> skipped;
  for (FileFacts& facts : files) {
    facts.host = facts.host.empty() ? host : facts.host;
    for (const std::string& problem : facts.problems) {
      skipped.push_back({printable(facts.name), printable(problem), is_damage(facts, problem)});
    }
  }
  save(output, pack_digest(files, threads_to_use(options)));
  return skipped;
}

}  // namespace culprit
