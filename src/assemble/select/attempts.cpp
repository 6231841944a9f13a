#include "assemble/select/attempts.hpp"

#include <map>
#include <set>
#include <utility>

#include "util/format.hpp"

namespace culprit {
namespace {

/// Where one attempt ends in a file: after this line.
struct Cut {
  std::size_t index = 0;
  std::optional<LogTime> time;
};

/// Finds the restarts in one file. A failure alone is none, since other nodes write on after it: something must
/// begin again.
class CutFinder {
 public:
  explicit CutFinder(const AttributedLog& log) : log_(log), has_launcher_(log.any(is_launcher_ending)) {
    for (const AttributedLine& line : log.lines) {
      const auto* exit = line.get<WorkerExit>();
      if (exit != nullptr && exit->notice != WorkerExit::Notice::first_on_node) {
        summarised_.insert(exit->pid);
      }
    }
  }

  std::vector<Cut> find() && {
    for (std::size_t index = 0; index < log_.lines.size(); ++index) {
      visit(log_.lines[index], index);
    }
    return std::move(cuts_);
  }

 private:
  using Agent = Origin;

  struct Ending {
    Cut cut;
    std::size_t attempt = 0;
  };

  void visit(const AttributedLine& line, std::size_t index) {
    const Cut here{index, line.observation->time};
    const auto* exit = line.get<WorkerExit>();
    if (exit != nullptr && exit->notice == WorkerExit::Notice::first_on_node) {
      // Only torchrun restarts its workers.
      visit_failure(line, here, !exit->by_torchrun || summarised_.contains(exit->pid));
    } else if (exit != nullptr && pending_) {
      pending_->index = index;
    } else if (is_any<Restart>(line.event())) {
      visit_announcement(line, here);
    } else if (const auto* progress = line.get<Progress>()) {
      visit_progress(*progress, line);
    } else if (is_any<LauncherPresent>(line.event()) && pending_ && is_later(here.time, pending_->time)) {
      cut(*pending_);
    } else if (!has_launcher_ && (is_any<Timeout>(line.event()) || is_fatal_error(line.event()))) {
      pending_ = here;
      launcher_gave_up_ = true;
    }
  }

  /// A launcher that gives up prints a summary. One that fails twice without one restarted in between.
  void visit_failure(const AttributedLine& line, const Cut& here, bool is_final) {
    const Agent& agent = *line.origin;
    if (const auto before = endings_.find(agent); before != endings_.end() && before->second.attempt == cuts_.size()) {
      cut(before->second.cut);
    }
    if (is_final) {
      endings_.erase(agent);
    } else {
      endings_[agent] = {here, cuts_.size()};
    }
    pending_ = here;
    launcher_gave_up_ = is_final;
  }

  void visit_announcement(const AttributedLine& line, const Cut& here) {
    // Each node announces the same restart.
    if (++announcements_[*line.origin] > cuts_.size()) {
      cut({here.index, here.time || !pending_ ? here.time : pending_->time});
    }
  }

  void visit_progress(const Progress& progress, const AttributedLine& line) {
    const std::optional<LogTime> time = line.observation->time;
    const auto last = last_step_.find(line.origin);
    const bool went_back = last != last_step_.end() && progress.first_step < last->second;
    if (pending_ && !is_later(pending_->time, time)) {
      // An aborted collective lets its victims print one more step, so one step proves nothing.
      const bool runs = progress.step > progress.first_step;
      const bool dated = is_later(time, pending_->time) || !has_launcher_;
      if (launcher_gave_up_ ? went_back && runs && dated : went_back || runs) {
        cut(*pending_);
      }
    }
    last_step_[line.origin] = progress.step;
  }

  void cut(Cut where) {
    if (cuts_.empty() || where.index > cuts_.back().index) {
      cuts_.push_back(where);
    }
    pending_.reset();
    last_step_.clear();
  }

  const AttributedLog& log_;
  bool has_launcher_;
  std::set<std::optional<Pid>> summarised_;
  std::map<Agent, Ending> endings_;
  std::map<Agent, std::size_t> announcements_;
  std::map<const Origin*, std::int64_t> last_step_;
  std::optional<Cut> pending_;
  bool launcher_gave_up_ = false;
  std::vector<Cut> cuts_;
};

/// For a file with no restart of its own to show. A line without a time stays with the line before it.
std::vector<std::size_t> attempts_by_time(const AttributedLog& log, const std::vector<Cut>& cuts, std::size_t last) {
  std::vector<std::size_t> attempts;
  const auto attempt_at = [&](LogTime time) {
    const auto before =
        std::ranges::count_if(cuts, [&](const Cut& cut) { return !cut.time || is_later(time, cut.time); });
    return last - (cuts.size() - static_cast<std::size_t>(before));
  };
  const auto first_dated =
      std::ranges::find_if(log.lines, [](const AttributedLine& line) { return line.observation->time.has_value(); });
  std::size_t attempt = first_dated == log.lines.end() ? last : attempt_at(*first_dated->observation->time);
  for (const AttributedLine& line : log.lines) {
    if (line.observation->time) {
      attempt = std::max(attempt, attempt_at(*line.observation->time));
    }
    attempts.push_back(attempt);
  }
  return attempts;
}

std::vector<std::size_t> attempts_by_place(const AttributedLog& log, const std::vector<Cut>& cuts, std::size_t last) {
  std::vector<std::size_t> attempts;
  std::size_t passed = 0;
  for (std::size_t index = 0; index < log.lines.size(); ++index) {
    attempts.push_back(last - (cuts.size() - passed));
    passed += passed < cuts.size() && cuts[passed].index == index ? 1 : 0;
  }
  return attempts;
}

/// The files that one node's launcher, or one rank, wrote in one run.
struct Run {
  std::string kind;
  std::optional<LogTime> first;
  std::optional<LogTime> last;
  std::set<Rank> ranks;
  bool ended = false;
};

std::string_view run_key(const AttributedLog& log) { return log.hints.attempt ? log.hints.run_folder : log.name; }

std::map<std::string_view, Run> describe_runs(const AttemptLogs& logs) {
  std::map<std::string_view, Run> runs;
  for (const AttributedLog& log : logs) {
    Run& run = runs[run_key(log)];
    run.kind = log.hints.attempt ? "" : log.hints.kind;
    for (const AttributedLine& line : log.lines) {
      const std::optional<LogTime> time = line.observation->time;
      run.first = earlier_of(run.first, time);
      run.last = later_of(run.last, time);
      const auto* exit = line.get<WorkerExit>();
      if (const std::optional<Rank> rank = exit != nullptr ? exit->rank : line.origin->rank) {
        run.ranks.insert(*rank);
      }
      run.ended = run.ended || exit != nullptr || is_worker_error(line.event());
    }
  }
  return runs;
}

}  // namespace

void drop_earlier_runs(AttemptLogs& logs, std::vector<Skipped>& skipped) {
  // A rank's errors can run on for this long into a rotated file.
  constexpr Duration same_failure = std::chrono::minutes(20);
  const std::map<std::string_view, Run> runs = describe_runs(logs);
  std::map<std::pair<std::string_view, Rank>, std::pair<std::string_view, const Run*>> latest;
  for (const auto& [key, run] : runs) {
    for (const Rank rank : run.ranks) {
      auto& holder = latest[{run.kind, rank}];
      if (run.first && (holder.second == nullptr || is_later(run.first, holder.second->first))) {
        holder = {key, &run};
      }
    }
  }
  std::map<std::string, std::string> superseded;
  for (const auto& [key, run] : runs) {
    const Duration gap = run.kind.empty() ? Duration::zero() : same_failure;
    for (const Rank rank : run.ranks) {
      const auto& [later_key, later] = latest[{run.kind, rank}];
      if (later != nullptr && run.ended && run.last && *later->first - *run.last > gap) {
        superseded.emplace(key, fmt::format("is from an earlier run than {}, which has the same ranks", later_key));
        break;
      }
    }
  }
  std::erase_if(logs, [&](const AttributedLog& log) {
    const auto found = superseded.find(std::string(run_key(log)));
    if (found != superseded.end()) {
      skipped.push_back({std::string(log.name), found->second});
    }
    return found != superseded.end();
  });
}

std::vector<AttemptLogs> split_attempts(AttemptLogs logs) {
  std::vector<std::vector<Cut>> own_cuts;
  std::vector<Cut> reference;
  std::size_t last = 0;
  bool reference_is_launchers = false;
  for (const AttributedLog& log : logs) {
    own_cuts.push_back(log.hints.attempt ? std::vector<Cut>() : CutFinder(log).find());
    const bool is_launchers = !own_cuts.back().empty() && log.any(is_from_launcher);
    if (std::pair(is_launchers, own_cuts.back().size()) > std::pair(reference_is_launchers, reference.size())) {
      reference = own_cuts.back();
      reference_is_launchers = is_launchers;
    }
    last = std::max(last, static_cast<std::size_t>(log.hints.attempt.value_or(0)));
  }
  last = std::max(last, reference.size());
  std::vector<AttemptLogs> attempts(last + 1);
  if (last == 0) {
    attempts.front() = std::move(logs);
    return attempts;
  }
  for (std::size_t i = 0; i < logs.size(); ++i) {
    AttributedLog& log = logs[i];
    if (log.hints.attempt) {
      attempts[*log.hints.attempt].push_back(std::move(log));
      continue;
    }
    const std::vector<std::size_t> places = own_cuts[i].size() == reference.size()
                                                ? attempts_by_place(log, own_cuts[i], last)
                                                : attempts_by_time(log, reference, last);
    const std::vector<AttributedLine> lines = std::exchange(log.lines, {});
    for (std::size_t attempt = last - reference.size(); attempt <= last; ++attempt) {
      attempts[attempt].push_back(log);
    }
    for (std::size_t index = 0; index < lines.size(); ++index) {
      attempts[places[index]].back().lines.push_back(lines[index]);
    }
  }
  std::erase_if(attempts, [](const AttemptLogs& attempt) { return attempt.empty(); });
  return attempts;
}

}  // namespace culprit
