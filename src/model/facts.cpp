#include "model/facts.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace culprit {
namespace {

std::size_t hash_of_fields(std::initializer_list<std::int64_t> numbers, std::initializer_list<std::string_view> texts) {
  std::size_t hash = 0;
  for (const std::int64_t number : numbers) {
    hash = (hash * 1'000'003) + static_cast<std::size_t>(number);
  }
  for (const std::string_view text : texts) {
    hash = (hash * 1'000'003) + (text.empty() ? 0 : std::hash<std::string_view>()(text));
  }
  return hash;
}

}  // namespace

std::size_t Origin::hash() const {
  return hash_of_fields(
      {rank.value_or(-1), claimed.value_or(-1), local ? index_of(*local) : -1, task.value_or(-1), pid.value_or(-1)},
      {host, stream});
}

std::size_t GroupRef::hash() const {
  return hash_of_fields({local_id.value_or(-1), index_of(rank)}, {name, description});
}

void keep_observations(FileFacts& facts, const std::function<bool(std::size_t)>& keep) {
  std::vector<Observation>& observations = facts.log->observations;
  std::vector<Observation> kept;
  for (std::size_t index = 0; index < observations.size(); ++index) {
    if (keep(index)) {
      kept.push_back(std::move(observations[index]));
    }
  }
  if (kept.empty() && !observations.empty()) {
    facts.log.reset();
  } else {
    observations = std::move(kept);
  }
}

const std::string* job_id_in(const Event& event) {
  if (const auto* cancelled = event.get<Cancelled>(); cancelled != nullptr && !cancelled->job_id.empty()) {
    return &cancelled->job_id;
  }
  const auto* job = event.get<JobId>();
  return job != nullptr ? &job->id : nullptr;
}

bool tells_of_a_job(const FileFacts& facts) {
  const auto is_of_a_job = [&](const Observation& observation) {
    const Origin& origin = facts.log->origins[observation.origin];
    return !is_any<Seen, IgnoredTimeoutSetting, JobId>(observation.event) || origin.rank || origin.pid;
  };
  return facts.dump || (facts.log && std::ranges::any_of(facts.log->observations, is_of_a_job));
}

// Matches on the text, because that is all that a digest stores of a problem.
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
