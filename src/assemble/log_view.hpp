// The working form of the logs while they are assembled. It points into FileFacts, which must outlive it.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "assemble/path_hints.hpp"
#include "model/job.hpp"

namespace culprit {

/// An observation, and the rank that it turns out to belong to.
struct Sighting {
  const Observation* observation = nullptr;
  const Origin* origin = nullptr;
  const GroupRef* group = nullptr;
  std::optional<Rank> rank;
  std::optional<LocalRank> local;

  const Event& event() const { return observation->event; }

  template <typename Kind>
  const Kind* get() const {
    return std::get_if<Kind>(&observation->event);
  }
};

/// The part of one log that belongs to one attempt.
struct LogView {
  FileId file = 0;
  std::string_view name;
  const Log* content = nullptr;
  std::string_view given_host;
  PathHints hints;
  std::vector<Sighting> sightings;
  bool is_whole = true;
  std::optional<Rank> owner;  ///< The one rank that writes this file.

  Source source(const Sighting& sighting) const {
    const Observation& observation = *sighting.observation;
    const auto* raised = sighting.get<Raised>();
    return {file,
            observation.line,
            observation.time,
            observation.text,
            is_from_launcher(observation.event) ? std::nullopt : sighting.rank,
            raised != nullptr ? raised->pattern : SharedText()};
  }

  template <typename Predicate>
  bool any(Predicate holds) const {
    return std::ranges::any_of(sightings, [&](const Sighting& sighting) { return holds(sighting.event()); });
  }
};

using AttemptLogs = std::vector<LogView>;

/// Whether a launcher prints this as its workers end.
inline bool is_launcher_ending(const Event& event) {
  return is_any<WorkerSignalled, WorkerExit, TaskExit, Cancelled, ProcessExit>(event);
}

inline bool is_workers(const Sighting& sighting) { return !is_from_launcher(sighting.event()); }

template <typename Visitor>
void for_each_worker_line(AttemptLogs& logs, Visitor visit) {
  for (LogView& log : logs) {
    for (Sighting& sighting : log.sightings) {
      if (is_workers(sighting)) {
        visit(log, sighting);
      }
    }
  }
}

}  // namespace culprit
