#include "model/facts.hpp"

#include <algorithm>

namespace culprit {

bool tells_of_a_job(const FileFacts& facts) {
  const auto is_of_a_job = [&](const Observation& observation) {
    const auto* exit = std::get_if<ProcessExit>(&observation.event);
    const Origin& origin = facts.log->origins[observation.origin];
    const bool is_vague =
        is_any<Seen, IgnoredTimeoutSetting, JobId>(observation.event) || (exit != nullptr && exit->by_kernel);
    return !is_vague || origin.rank || origin.pid;
  };
  return facts.dump || (facts.log && std::ranges::any_of(facts.log->observations, is_of_a_job));
}

}  // namespace culprit
