// The working form of the logs while they are assembled. It points into FileFacts, which must outlive it.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "model/job.hpp"
#include "model/path_hints.hpp"

namespace culprit {

/// One of each kind, by its index. The first is `Seen`.
extern const std::array<Event, std::variant_size_v<Event>> blank_events;

/// An observation, and the rank that it turns out to belong to.
struct AttributedLine {
  const Observation* observation = nullptr;
  const Origin* origin = nullptr;
  const GroupRef* group = nullptr;
  std::optional<Rank> rank;
  std::optional<LocalRank> local;
  std::optional<Rank> claim;  ///< What the application calls the rank, where that is credible.
  RankSource rank_source = RankSource::pytorch;
  bool is_credible = true;  ///< False for a process's word on itself that nothing bears out.
  Phase phase = Phase::incident;
  bool ends_the_job = false;     ///< An error that nothing marks as uncaught, and that nothing follows.
  std::uint8_t event_index = 0;  ///< The observation's.

  /// A line from before or after the failure, or a claim that is not credible, shows only who writes to the file.
  bool counts() const { return phase != Phase::survived && phase != Phase::epilogue && is_credible; }

  const Event& event() const { return counts() ? observation->event : kind(); }

  /// An empty event of the same kind. Most passes over a large job ask no more, and so leave the observations alone.
  const Event& kind() const { return blank_events[counts() ? event_index : 0]; }

  /// Takes the rank unless a surer source has given one.
  void offer_rank(std::optional<Rank> offered, RankSource source) {
    if (!rank && offered) {
      rank = offered;
      rank_source = source;
    }
  }

  template <typename Kind>
  const Kind* get() const {
    return std::holds_alternative<Kind>(kind()) ? std::get_if<Kind>(&event()) : nullptr;
  }
};

/// The part of one log that belongs to one attempt.
struct AttributedLog {
  FileId file = 0;
  std::string_view name;
  const Log* content = nullptr;
  std::string_view given_host;
  PathHints hints;
  std::vector<AttributedLine> lines;
  bool is_whole = true;
  std::optional<Rank> owner;  ///< The one rank that writes this file.

  Source source(const AttributedLine& line) const {
    const Observation& observation = *line.observation;
    const auto* raised = line.get<Raised>();
    return {file,
            line.phase,
            line.rank_source,
            observation.line,
            observation.time,
            observation.text,
            is_from_launcher(observation.event) ? std::nullopt : line.rank,
            raised != nullptr ? raised->pattern : SharedText()};
  }

  template <typename Predicate>
  bool any(Predicate holds) const {
    return std::ranges::any_of(lines, [&](const AttributedLine& line) { return holds(line.event()); });
  }

  /// The same, and quicker, for a predicate that looks only at the kind of event.
  bool has_kind(bool (*holds)(const Event&)) const {
    return std::ranges::any_of(lines, [&](const AttributedLine& line) { return holds(line.kind()); });
  }
};

using AttemptLogs = std::vector<AttributedLog>;

/// Whether a launcher prints this as its workers end.
inline bool is_launcher_ending(const Event& event) {
  return is_any<WorkerSignalled, WorkerExit, TaskExit, Cancelled, ProcessExit>(event);
}

inline bool is_workers(const AttributedLine& line) { return !is_from_launcher(line.kind()); }

template <typename Visitor>
void for_each_worker_line(AttemptLogs& logs, Visitor visit) {
  for (AttributedLog& log : logs) {
    for (AttributedLine& line : log.lines) {
      if (is_workers(line)) {
        visit(log, line);
      }
    }
  }
}

}  // namespace culprit
