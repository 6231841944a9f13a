#include "assemble/select/restarts.hpp"

#include <map>
#include <set>
#include <tuple>

#include "timeline/extent.hpp"

namespace culprit {
namespace {

class CutFinder {
 public:
  explicit CutFinder(const AttributedLog& log) : log_(log), has_launcher_(log.has_kind(is_launcher_ending)) {
    for (const AttributedLine& line : log.lines) {
      has_step_lines_ = has_step_lines_ || (line.get<Progress>() != nullptr && !line.get<Progress>()->is_bar);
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
  /// A writer's labels without its pid, which changes from run to run.
  using Writer = std::tuple<std::optional<Rank>, std::optional<Rank>, std::optional<LocalRank>, std::optional<int>,
                            std::string_view>;

  struct Ending {
    Cut cut;
    std::size_t attempt = 0;
  };

  /// How firmly the last failure shows that its run was over.
  enum class Finality : std::uint8_t {
    restarting,  ///< The launcher has not given up, so it will start its workers again.
    final,
    presumed,  ///< A traceback that may have been caught.
  };

  void visit(const AttributedLine& line, std::size_t index) {
    const Event& event = line.event();
    const Cut here{index, line.observation->time};
    const auto* exit = line.get<WorkerExit>();
    if (exit != nullptr && exit->notice == WorkerExit::Notice::first_on_node) {
      // Only torchrun restarts its workers.
      visit_failure(line, here, !exit->by_torchrun || summarised_.contains(exit->pid));
    } else if (exit != nullptr) {
      visit_summary(*exit, index);
    } else if (is_any<Restart>(event)) {
      visit_announcement(line, here);
    } else if (const auto* progress = line.get<Progress>()) {
      visit_progress(*progress, line);
    } else if (is_any<LauncherPresent>(event) && pending_ && finality_ != Finality::presumed &&
               is_later(here.time, pending_->time)) {
      cut(*pending_);
    } else if (is_any<Cancelled, TaskExit, NodeFailure>(event)) {
      pending_ = {index, later_of(later_of(here.time, pending_ ? pending_->time : std::nullopt),
                                  last_alarm_ ? last_alarm_->time : std::nullopt)};
      finality_ = Finality::final;
    } else if (is_worker_error(event)) {
      visit_error(line, here);
    }
  }

  void visit_error(const AttributedLine& line, const Cut& here) {
    if (const std::optional<LogTime> issued = issued_at(*line.observation)) {
      visit_timeout(line, *issued);
    }
    const auto* raised = line.get<Raised>();
    const bool is_presumed = raised != nullptr && raised->presumed;
    if (!has_launcher_ && (is_any<Timeout>(line.kind()) || raised != nullptr || pending_)) {
      finality_ = is_presumed && (!pending_ || finality_ == Finality::presumed) ? Finality::presumed : Finality::final;
      pending_ = {here.index, here.time || !pending_ ? here.time : pending_->time};
    }
    if (is_alarm(line.kind())) {
      last_alarm_ = {here.index, here.time || !last_alarm_ ? here.time : last_alarm_->time};
    }
  }

  /// A collective issued long after the failure may be a late rank's. It is a restart only if a rank times out twice.
  void visit_timeout(const AttributedLine& line, LogTime issued) {
    if (!before_pause_ && last_alarm_ && last_alarm_->time && is_pause(issued - *last_alarm_->time, {})) {
      before_pause_ = pending_ && pending_->index > last_alarm_->index ? pending_ : last_alarm_;
    }
    const std::optional<Rank> rank = line.origin->rank;
    if (before_pause_ && rank && timed_out_.contains(*rank) && is_pause(issued - timed_out_.at(*rank), {})) {
      cut(*before_pause_);
    }
    if (rank) {
      timed_out_.insert_or_assign(*rank, *line.observation->time);
    }
  }

  /// A node's launcher prints one summary, so a second summary for the same ranks is from another run.
  void visit_summary(const WorkerExit& exit, std::size_t index) {
    if (!pending_) {
      return;
    }
    pending_->index = index;
    if (exit.notice != WorkerExit::Notice::root_cause || !exit.rank || !exit.local) {
      return;
    }
    const Rank node = *exit.rank - index_of(*exit.local);
    const Cut ending = *pending_;
    if (const auto earlier = summaries_.find(node);
        earlier != summaries_.end() && last_summary_ && is_later(ending.time, earlier->second)) {
      cut(*last_summary_);
    }
    summaries_[node] = ending.time;
    pending_ = last_summary_ = ending;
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
    finality_ = is_final ? Finality::final : Finality::restarting;
  }

  void visit_announcement(const AttributedLine& line, const Cut& here) {
    // Each node announces the same restart.
    if (++announcements_[*line.origin] > cuts_.size()) {
      cut({here.index, here.time || !pending_ ? here.time : pending_->time});
    }
  }

  void visit_progress(const Progress& progress, const AttributedLine& line) {
    if (progress.is_bar && has_step_lines_) {
      return;
    }
    const Origin& origin = *line.origin;
    const Writer writer(origin.rank, origin.claimed, origin.local, origin.task, origin.stream);
    const auto last = last_steps_.find(writer);
    if (pending_ && !is_later(pending_->time, line.observation->time) &&
        begins_a_run(*line.observation, last != last_steps_.end() ? last->second : nullptr)) {
      cut(*pending_);
    } else if (finality_ == Finality::presumed && progress.step > progress.first_step) {
      pending_.reset();
    }
    last_steps_[writer] = line.observation;
  }

  /// `before` is the same writer's last stretch of steps.
  bool begins_a_run(const Observation& steps, const Observation* before) const {
    const auto& progress = steps.event.as<Progress>();
    const bool went_back = before != nullptr && progress.first_step < before->event.as<Progress>().step;
    // An aborted collective lets its victims print one more step, so one step proves nothing.
    const bool runs = progress.step > progress.first_step;
    const std::optional<LogTime> began = start_of(steps);
    const std::optional<LogTime> ended = later_of(pending_->time, before != nullptr ? before->time : std::nullopt);
    // Until a launcher has printed its summary, the workers may still be running their next step.
    const bool paused =
        began && ended && is_pause(*began - *ended, summaries_.empty() ? progress.interval : std::nullopt);
    switch (finality_) {
      case Finality::restarting:
        return went_back || runs;
      case Finality::presumed:
        return went_back && runs && (paused || !began);
      case Finality::final:
        break;
    }
    // A writer with no earlier steps, when others had some, is another node whose log follows, with its own clock.
    const bool resumed = paused && (before != nullptr || last_steps_.empty());
    return runs && (resumed || (went_back && (is_later(steps.time, pending_->time) || !has_launcher_)));
  }

  void cut(Cut where) {
    if (cuts_.empty() || where.index > cuts_.back().index) {
      cuts_.push_back(where);
    }
    pending_ = last_alarm_ = last_summary_ = before_pause_ = std::nullopt;
    last_steps_.clear();
    summaries_.clear();
    timed_out_.clear();
  }

  const AttributedLog& log_;
  bool has_launcher_;
  std::set<std::optional<Pid>> summarised_;
  std::map<Agent, Ending> endings_;
  std::map<Agent, std::size_t> announcements_;
  bool has_step_lines_ = false;
  std::map<Writer, const Observation*> last_steps_;
  std::map<Rank, std::optional<LogTime>> summaries_;  ///< By the node's first rank.
  std::map<Rank, LogTime> timed_out_;
  std::optional<Cut> pending_;  ///< Where the run ends, if something shows that another follows.
  std::optional<Cut> last_alarm_;
  std::optional<Cut> last_summary_;
  std::optional<Cut> before_pause_;
  Finality finality_ = Finality::final;
  std::vector<Cut> cuts_;
};

}  // namespace

std::vector<Cut> find_restarts(const AttributedLog& log) { return CutFinder(log).find(); }

}  // namespace culprit
