#include "assemble/select/other_runs.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "model/exit_code.hpp"
#include "timeline/extent.hpp"
#include "timeline/stamp.hpp"
#include "timeline/zones.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Reasons = std::map<FileId, std::string>;

/// The files that one node's launcher, or one rank, wrote in one run.
struct Run {
  std::string kind;
  std::optional<LogTime> first;
  std::optional<LogTime> last;
  std::vector<Rank> ranks;  ///< Ascending. Filled in by list_ranks().
  bool ended = false;

  /// torchrun's folders, which have no kind, need no gap between two runs.
  Duration gap_to_next(Duration usual) const { return kind.empty() ? Duration::zero() : usual; }
  bool ended_before(std::optional<LogTime> time, Duration gap) const {
    return ended && last && time && *time - *last > gap;
  }
};

std::string_view run_key(const AttributedLog& log) { return log.hints.attempt ? log.hints.run_folder : log.name; }

std::map<std::string_view, Run> describe_runs(const AttemptLogs& logs) {
  std::map<std::string_view, Run> runs;
  for (const AttributedLog& log : logs) {
    Run& run = runs[run_key(log)];
    run.kind = log.hints.attempt ? "" : log.hints.kind;
    run.first = earlier_of(run.first, log.first_stamp);
    run.last = later_of(run.last, log.last_stamp);
    run.ended = run.ended || log.has_worker_error() || log.has_kind(is_any<WorkerExit>);
  }
  return runs;
}

void list_ranks(const AttemptLogs& logs, std::map<std::string_view, Run>& runs) {
  for (const AttributedLog& log : logs) {
    Run& run = runs[run_key(log)];
    for (const AttributedLine& line : log.lines) {
      const auto* exit = line.get<WorkerExit>();
      if (const std::optional<Rank> rank = exit != nullptr ? exit->rank : line.origin->rank;
          rank && (run.ranks.empty() || run.ranks.back() != rank)) {
        run.ranks.push_back(*rank);
      }
    }
  }
  for (auto& [key, run] : runs) {
    sort_unique(run.ranks);
  }
}

/// A quick test that usually spares the check of each rank.
bool any_begins_after_another(const std::map<std::string_view, Run>& runs, Duration gap) {
  std::optional<LogTime> last_start;
  for (const auto& [key, run] : runs) {
    last_start = later_of(last_start, run.first);
  }
  return std::ranges::any_of(runs, [&](const auto& entry) {
    const Run& run = entry.second;
    return run.ended_before(last_start, run.gap_to_next(gap));
  });
}

/// A rank's log is of an earlier run if it had ended before another log of the same rank began.
void find_superseded(const AttemptLogs& logs, Reasons& reasons) {
  // A rank that fails long before its peers time out writes again as they do, perhaps into a rotated file.
  constexpr Duration least_gap = std::chrono::minutes(20);
  std::map<std::string_view, Run> runs = describe_runs(logs);
  if (!any_begins_after_another(runs, least_gap)) {
    return;
  }
  list_ranks(logs, runs);
  const Duration same_failure = least_gap + longest_timeout(logs);
  constexpr std::string_view any_kind = "/";
  std::map<std::pair<std::string_view, Rank>, std::pair<std::string_view, const Run*>> latest;
  std::set<std::string_view> kinds;
  for (const auto& [key, run] : runs) {
    kinds.insert(run.kind);
  }
  for (const auto& [key, run] : runs) {
    for (const Rank rank : run.ranks) {
      for (const std::string_view kind : {std::string_view(run.kind), kinds.size() > 1 ? any_kind : run.kind}) {
        auto& holder = latest[{kind, rank}];
        if (run.first && (holder.second == nullptr || is_later(run.first, holder.second->first))) {
          holder = {key, &run};
        }
      }
    }
  }
  std::map<std::string_view, std::string_view> superseded_by;
  for (const auto& entry : runs) {
    const Run& run = entry.second;
    const auto check = [&](std::string_view kind, Rank rank, Duration gap) {
      const auto found = latest.find({kind, rank});
      const Run* later = found != latest.end() ? found->second.second : nullptr;
      if (later != nullptr && run.ended_before(later->first, gap)) {
        superseded_by.emplace(entry.first, found->second.first);
      }
    };
    for (const Rank rank : run.ranks) {
      check(run.kind, rank, run.gap_to_next(same_failure));
      // Files of different kinds may be stamped in different zones.
      check(any_kind, rank, widest_zone + same_failure);
    }
  }
  for (const AttributedLog& log : logs) {
    if (const auto later = superseded_by.find(run_key(log)); later != superseded_by.end()) {
      reasons.emplace(log.file, fmt::format("is from an earlier run than {}, which has the same ranks", later->second));
    }
  }
}

bool is_error(const Event& event) { return is_worker_error(event) || is_any<Raised>(event); }

std::string_view folder_of(std::string_view name) { return name.substr(0, name.rfind('/') + 1); }

std::optional<LogTime> date_in_path(const AttributedLog& log) {
  const std::optional<Stamp> stamp = find_stamp(log.name);
  return stamp ? std::optional(stamp->time) : std::nullopt;
}

/// What the launchers' logs show of the run or, if there are none, what the logs with alarms show.
class MainLogs {
 public:
  explicit MainLogs(const AttemptLogs& logs) {
    const bool has_launchers =
        std::ranges::any_of(logs, [](const AttributedLog& log) { return log.has_kind(is_launcher_ending); });
    std::optional<LogTime> latest;
    for (const AttributedLog& log : logs) {
      latest = log.has_kind(is_alarm) ? later_of(latest, log.last_stamp) : latest;
    }
    for (const AttributedLog& log : logs) {
      const std::optional<LogTime> last = log.last_stamp;
      const bool is_recent = !latest || (last && *latest - *last < widest_zone);
      if (has_launchers ? log.has_kind(is_launcher_ending) : log.has_kind(is_alarm) && is_recent) {
        add(log);
      }
    }
  }

  bool includes_kind_of(const AttributedLog& log) const { return kinds_.empty() || kinds_.contains(log.hints.kind); }

  /// Why this log, such as an experiment tracker's copy of the output, cannot be from this run.
  std::optional<std::string> find_contradiction(const AttributedLog& log) const {
    constexpr Duration long_before = widest_zone + std::chrono::hours(24);
    const std::optional<LogTime> named = date_in_path(log);
    const std::optional<LogTime> last = log.last_stamp;
    const std::optional<LogTime> time = last || named == named_ ? last : named;
    if (time && first_ && *first_ - *time > long_before) {
      return fmt::format("is from an earlier run: it is dated {}", time->to_string());
    }
    const std::vector<std::int64_t> own = last_steps_of(log);
    // Loggers differ in how often they print.
    const auto is_near = [&](std::int64_t step) { return std::abs(step - own.back()) <= 2 + (step / 10); };
    if (!own.empty() && !steps_.empty() && !log.has_kind(is_alarm) && std::ranges::none_of(steps_, is_near)) {
      return fmt::format("is from another run: it ends at step {}, and this one at step {}", own.back(), steps_.back());
    }
    for (const AttributedLine& line : log.lines) {
      const std::optional<Rank> rank = line.origin->rank;
      if (rank && is_fatal_error(line.event()) && covered_.contains(*rank) && !exited_.contains(*rank) &&
          !errors_.contains(line.observation->text)) {
        return fmt::format("is from another run: the launcher's log lacks its error of rank {}", *rank);
      }
    }
    return std::nullopt;
  }

 private:
  static std::vector<std::int64_t> last_steps_of(const AttributedLog& log) {
    std::vector<std::int64_t> steps;
    for (const AttributedLine& line : log.lines) {
      if (const auto* progress = line.get<Progress>(); progress != nullptr && !progress->is_bar) {
        steps.push_back(progress->step);
      }
    }
    return steps;
  }

  void add(const AttributedLog& log) {
    kinds_.insert(log.hints.kind);
    first_ = earlier_of(first_, log.first_stamp);
    named_ = named_ ? named_ : date_in_path(log);
    std::ranges::copy(last_steps_of(log), std::back_inserter(steps_));
    std::set<Rank> speakers;
    for (const AttributedLine& line : log.lines) {
      const auto* exit = line.get<WorkerExit>();
      if (exit != nullptr && exit->rank && !signal_of(exit->code)) {
        exited_.insert(*exit->rank);
      } else if (line.origin->rank && is_alarm(line.kind())) {
        speakers.insert(*line.origin->rank);
      } else if (is_fatal_error(line.event())) {
        errors_.insert(line.observation->text);
      }
    }
    // A launcher's console would also hold any errors of the ranks next to those that logged there.
    for (const Rank rank : log.has_kind(is_launcher_ending) ? speakers : std::set<Rank>()) {
      covered_.insert({rank - 1, rank, rank + 1});
    }
  }

  std::set<std::string_view> kinds_;
  std::optional<LogTime> first_;
  std::optional<LogTime> named_;
  std::vector<std::int64_t> steps_;
  std::set<Rank> covered_;
  std::set<Rank> exited_;
  std::set<LineText> errors_;
};

void find_contradicted(const AttemptLogs& logs, Reasons& reasons) {
  std::map<std::pair<std::string_view, std::string_view>, int> siblings;
  for (const AttributedLog& log : logs) {
    ++siblings[{folder_of(log.name), log.hints.kind}];
  }
  std::optional<MainLogs> main;
  for (const AttributedLog& log : logs) {
    const bool is_a_ranks = log.hints.rank || log.hints.attempt || siblings[{folder_of(log.name), log.hints.kind}] > 1;
    if (logs.size() == 1 || is_a_ranks || log.has_kind(is_from_launcher) || !log.any(is_error)) {
      continue;
    }
    const MainLogs& run = main ? *main : main.emplace(logs);
    if (std::optional<std::string> reason = run.includes_kind_of(log) ? std::nullopt : run.find_contradiction(log)) {
      reasons.emplace(log.file, std::move(*reason));
    }
  }
}

/// Whether a process of a distributed job plainly wrote the file.
bool is_jobs_output(const AttributedLog& log) {
  return log.hints.rank || log.hints.attempt || std::ranges::any_of(log.lines, [](const AttributedLine& line) {
           const Origin& origin = *line.origin;
           const auto* raised = line.get<Raised>();
           const auto* identity = line.get<Identity>();
           return origin.rank || origin.local || origin.pid || (origin.claimed && !origin.claim_in_prose) ||
                  (raised != nullptr && !raised->pattern.empty()) ||
                  (identity != nullptr && (identity->rank || !identity->in_prose)) ||
                  !is_any<Seen, Raised, Identity, Finished>(line.kind());
         });
}

}  // namespace

void drop_other_runs(AttemptLogs& logs, std::vector<Skipped>& skipped) {
  Reasons reasons;
  find_superseded(logs, reasons);
  find_contradicted(logs, reasons);
  std::erase_if(logs, [&](const AttributedLog& log) {
    const auto found = reasons.find(log.file);
    if (found != reasons.end()) {
      skipped.push_back({std::string(log.name), found->second});
    }
    return found != reasons.end();
  });
}

void drop_unrelated_files(AttemptLogs& logs, const std::vector<FileFacts>& files, std::vector<Skipped>& skipped) {
  std::set<std::string> kinds;
  std::set<std::string_view> folders;
  for (const AttributedLog& log : logs) {
    if (is_jobs_output(log)) {
      kinds.insert(log.hints.kind);
      folders.insert(folder_of(log.name));
    }
  }
  for (const FileFacts& facts : files) {
    if (facts.dump) {
      folders.insert(folder_of(facts.name));
    }
  }
  std::erase_if(logs, [&](const AttributedLog& log) {
    if (folders.empty() || kinds.contains(log.hints.kind) || !log.has_kind(is_any<Raised, Identity, Finished>)) {
      return false;
    }
    // A job's standard error may hold nothing but a bare traceback. A library's own log holds those that it caught.
    const std::string name = lower_case(base_name(log.name));
    const bool is_a_log = contains(name, "log") || !contains(name, ".");
    const auto next = folders.lower_bound(folder_of(log.name));
    const bool is_beside_the_job = next != folders.end() && next->starts_with(folder_of(log.name));
    if (contains_any(name, {"err", "out", "console", ".e", ".o"}) ||
        (is_a_log && (is_beside_the_job || log.any(is_fatal_error)))) {
      return false;
    }
    if (log.any(is_fatal_error)) {
      skipped.push_back({std::string(log.name), "holds a traceback, but nothing shows that it is this job's output"});
    }
    return true;
  });
}

}  // namespace culprit
