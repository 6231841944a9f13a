#include "model/facts.hpp"
#include "util/text.hpp"

#include <algorithm>

namespace culprit {

bool tells_of_a_job(const FileFacts& facts) {
  const auto is_of_a_job = [&](const Observation& observation) {
    const Origin& origin = facts.log->origins[observation.origin];
    return !is_any<Seen, IgnoredTimeoutSetting, JobId>(observation.event) || origin.rank || origin.pid;
  };
  return facts.dump || (facts.log && std::ranges::any_of(facts.log->observations, is_of_a_job));
}

bool is_damage(const FileFacts& facts, std::string_view problem) {
  if (contains_any(problem, {"is a checkpoint", "is a pipe", "is not a regular file"})) {
    return false;
  }
  const bool may_be_foreign = contains_any(
      problem, {"is neither", "may be a dump", "is not a flight-recorder dump", "names a class", "only zero bytes"});
  return !may_be_foreign ||
         contains_any(base_name(facts.name), {".log", ".out", ".err", ".digest", "trace", "dump", "rank_"});
}

}  // namespace culprit
