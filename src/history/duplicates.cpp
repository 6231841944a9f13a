#include "history/duplicates.hpp"

#include "util/ranges.hpp"

namespace culprit {

std::optional<std::string> SeenIncidents::find_or_add(const Incident& incident, bool is_saved_report) {
  const Attempt& attempt = incident.attempt;
  const Blamed blamed = transformed(attempt.culprits, [](const Party& one) { return std::pair(one.rank, one.host); });
  std::multimap<std::string, Source>& alike = seen_[{attempt.noticed_at, attempt.last_step, attempt.attempt,
                                                     attempt.test, blamed, attempt.nodes, attempt.first_reporter}];
  const std::string id = incident.job_id.value_or("");
  if (const auto same_job = alike.find(id); incident.job_id && same_job != alike.end()) {
    return same_job->second.job;
  }
  const auto [begin, end] = incident.job_id ? alike.equal_range("") : std::pair(alike.begin(), alike.end());
  for (auto entry = begin; entry != end; ++entry) {
    Source& other = entry->second;
    const bool began_apart = other.started && attempt.times.started && other.started != attempt.times.started;
    // Two failures with no time count as one only if exactly one of them comes from a saved report.
    const bool is_same = attempt.noticed_at || other.is_saved_report != is_saved_report;
    if (other.job == incident.job ? !incident.job_id : is_same && !began_apart) {
      return other.job;
    }
  }
  alike.emplace(id, Source{incident.job, attempt.times.started, is_saved_report});
  return std::nullopt;
}

}  // namespace culprit
