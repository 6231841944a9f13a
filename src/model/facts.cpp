#include "model/facts.hpp"

#include <algorithm>

namespace culprit {

bool tells_of_a_job(const FileFacts& facts) {
  const auto is_of_a_job = [&](const Observation& observation) {
    const Origin& origin = facts.log->origins[observation.origin];
    return !is_any<Seen, IgnoredTimeoutSetting, JobId>(observation.event) || origin.rank || origin.pid;
  };
  return facts.dump || (facts.log && std::ranges::any_of(facts.log->observations, is_of_a_job));
}

}  // namespace culprit
