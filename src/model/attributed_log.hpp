// The working form of the logs while they are assembled. It points into FileFacts, which must outlive it.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "model/job.hpp"
#include "model/path_hints.hpp"
#include "util/parallel.hpp"

namespace culprit {

/// An observation, and the rank that it turns out to belong to.
struct AttributedLine {
  const Observation* observation = nullptr;
  const Origin* origin = nullptr;
  const GroupRef* group = nullptr;
  std::optional<Rank> rank;
  std::optional<LocalRank> local;
  std::optional<Rank> claim;  ///< The rank that the application itself printed, if that is credible.
  RankSource rank_source = RankSource::pytorch;
  bool is_credible = true;  ///< False if a process states its own rank and nothing confirms it.
  Phase phase = Phase::incident;
  bool ends_the_job = false;  ///< An error not marked as uncaught, but with nothing after it.
  EventKind observed_kind{};  ///< The kind of `observation->event`.

  /// False for a line from before or after the failure, or that is not credible. Such a line only shows who writes to
  /// the file, and event() returns `Seen` for it.
  bool counts() const { return phase != Phase::survived && phase != Phase::epilogue && is_credible; }

  const Event& event() const {
    static const Event seen;
    return counts() ? observation->event : seen;
  }

  /// The kind of event(). Most passes over a large job need only this, and so never touch the observations.
  EventKind kind() const { return counts() ? observed_kind : kind_of<Seen>; }

  /// Sets the rank unless a more reliable source already has.
  void offer_rank(std::optional<Rank> offered, RankSource source) {
    if (!rank && offered) {
      rank = offered;
      rank_source = source;
    }
  }

  template <typename Kind>
  const Kind* get() const {
    return is_any<Kind>(kind()) ? observation->event.get<Kind>() : nullptr;
  }

  /// The same as is_worker_error(event()), which for most kinds needs no fields.
  bool is_worker_error() const {
    return is_any<Raised>(kind()) ? is_fatal_error(event()) : is_always_worker_error(kind());
  }
};

/// The kinds of label that a file's lines carry, by its path or their prefixes.
struct LabelKinds {
  bool local_rank = false;
  bool task = false;
  bool host = false;
  bool stream = false;
};

/// The part of one log that belongs to one attempt.
struct AttributedLog {
  FileId file = 0;
  std::string_view name;
  const Log* content = nullptr;
  std::string_view given_host;
  PathHints hints;
  std::vector<AttributedLine> lines;
  EventKinds kinds_in_file;   ///< `lines` holds no other kind, so a search for one can pass over this log.
  LabelKinds labels_in_file;  ///< The same for labels.
  /// Set by measure_extent(). Empty if the job itself wrote no timestamp in these lines.
  std::optional<LogTime> first_stamp;
  std::optional<LogTime> last_stamp;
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

  bool has_worker_error() const { return std::ranges::any_of(lines, &AttributedLine::is_worker_error); }

  /// A faster any(), for a predicate that needs only the kind of event.
  bool has_kind(bool (*holds)(EventKind)) const {
    return kinds_in_file.any_of(holds) &&
           std::ranges::any_of(lines, [&](const AttributedLine& line) { return holds(line.kind()); });
  }
};

using AttemptLogs = std::vector<AttributedLog>;

/// Whether a launcher prints this kind of event when its workers end.
constexpr bool is_launcher_ending(EventKind kind) {
  return is_any<WorkerSignalled, WorkerExit, TaskExit, Cancelled, ProcessExit>(kind);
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

/// A quick check that reads no lines. If it is false, no log has a matching kind of event.
inline bool may_have_kind(const AttemptLogs& logs, bool (*holds)(EventKind)) {
  return std::ranges::any_of(logs, [&](const AttributedLog& log) { return log.kinds_in_file.any_of(holds); });
}

inline bool may_have_label(const AttemptLogs& logs, bool LabelKinds::* label) {
  return std::ranges::any_of(logs, [&](const AttributedLog& log) { return log.labels_in_file.*label; });
}

/// Whether `holds(line)` for any line of any log.
template <typename Predicate>
bool any_line_of(const AttemptLogs& logs, unsigned threads, Predicate holds) {
  return parallel_any(logs, threads, [&](const AttributedLog& log) { return std::ranges::any_of(log.lines, holds); });
}

/// Calls `visit(log, line, fields)` for each line of one kind. It passes over the logs that have none.
template <typename Kind, typename Logs, typename Visitor>
void for_each_line_of(Logs& logs, Visitor visit) {
  for (auto& log : logs) {
    if (!log.kinds_in_file.template has_any<Kind>()) {
      continue;
    }
    for (auto& line : log.lines) {
      if (const Kind* fields = line.template get<Kind>()) {
        visit(log, line, *fields);
      }
    }
  }
}

}  // namespace culprit
