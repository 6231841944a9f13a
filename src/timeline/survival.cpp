#include "timeline/survival.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "model/exit_code.hpp"
#include "timeline/alarms.hpp"
#include "timeline/extent.hpp"
#include "timeline/log_survey.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

namespace chrono = std::chrono;

constexpr Duration stamp_resolution = chrono::seconds(2);
constexpr Duration clock_skew = chrono::minutes(1);

/// What the other lines of an attempt say of how its processes ended.
class Endings {
 public:
  explicit Endings(const AttemptLogs& logs) {
    std::set<std::optional<Rank>> spoke;
    for (const AttributedLog& log : logs) {
      awaits_summary_ = false;
      for (const AttributedLine& line : log.lines) {
        if (line.rank && line.is_worker_error()) {
          spoke.insert(line.rank);
        }
        note_exit(line);
        has_trouble_ = has_trouble_ || is_alarm(line.kind()) || is_launcher_ending(line.kind());
        if (is_any<Finished>(line.kind()) && line.rank) {
          finished_.insert(line.rank);
        }
      }
      has_unplaced_exit_ = has_unplaced_exit_ || awaits_summary_;
    }
    has_unplaced_exit_ = has_unplaced_exit_ || (has_task_exit_ && exited_.empty());
    has_unexplained_exit_ = has_unplaced_exit_ || !std::ranges::includes(spoke, exited_);
  }

  /// Python flushes its buffered steps after the traceback as it exits with a code. A signal flushes nothing.
  bool may_have_flushed(std::optional<Rank> rank) const {
    return rank ? has_unplaced_exit_ || exited_.contains(rank) : has_unexplained_exit_;
  }

  /// Whether another rank finished its work, with no alarm and no ending reported by a launcher.
  bool ended_well_without(std::optional<Rank> rank) const {
    return rank && !has_trouble_ && finished_.size() > finished_.count(rank);
  }

 private:
  void note_exit(const AttributedLine& line) {
    const auto is_code = [](std::optional<int> code) { return code.value_or(0) != 0 && !signal_of(code); };
    if (const auto* worker = line.get<WorkerExit>(); worker != nullptr && is_code(worker->code)) {
      // torchrun's summary follows, and gives the rank.
      awaits_summary_ = !worker->rank;
      if (worker->rank) {
        exited_.insert(worker->rank);
      }
    }
    const auto* task = line.get<TaskExit>();
    const auto* process = line.get<ProcessExit>();
    has_task_exit_ = has_task_exit_ || (task != nullptr && is_code(task->code));
    has_unplaced_exit_ = has_unplaced_exit_ || (process != nullptr && is_code(process->code));
  }

  std::set<std::optional<Rank>> exited_;
  std::set<std::optional<Rank>> finished_;
  bool has_trouble_ = false;
  bool awaits_summary_ = false;  ///< In the log that is being read.
  bool has_task_exit_ = false;
  bool has_unplaced_exit_ = false;
  bool has_unexplained_exit_ = false;
};

bool says_it_may_recover(const AttributedLine& line) {
  const auto* timeout = line.get<Timeout>();
  const auto* error = line.get<CommError>();
  return (timeout != nullptr && timeout->may_recover) || (error != nullptr && error->may_recover);
}

class SurvivalFinder {
 public:
  SurvivalFinder(AttemptLogs& logs, Job& job) : logs_(logs), job_(job) {}

  void find(unsigned threads) {
    const bool may_recover = any_line_of(logs_, threads, says_it_may_recover);
    std::vector<std::vector<SurvivalCandidate>> candidates;
    candidates.reserve(logs_.size());
    for (LogSurvey& survey :
         parallel_transformed(logs_, threads, [&](AttributedLog& log) { return survey_log(log, may_recover); })) {
      candidates.push_back(std::move(survey.candidates));
      keep_later(last_step_, survey.last_step);
      keep_earlier(stuck_since_, survey.stuck_since);
      job_.survived_count += survey.alarms_outlived;
    }
    if (std::ranges::all_of(candidates, &std::vector<SurvivalCandidate>::empty)) {
      return;
    }
    // Steps that are dated after the failing collective was issued never ran.
    if (last_step_ && stuck_since_ && is_later(last_step_->time, stuck_since_->time)) {
      last_step_->time = stuck_since_->time;
    }
    const Endings endings(logs_);
    for (std::size_t index = 0; index < logs_.size(); ++index) {
      for (const SurvivalCandidate& candidate : candidates[index]) {
        if (was_outlived(candidate, logs_[index].first_stamp, endings)) {
          candidate.line->phase = Phase::survived;
        }
      }
    }
    record(candidates);
  }

 private:
  /// Two logs may differ in time zone. Their first timestamps then differ as much, so that lead is discounted.
  static bool was_at_work_after(const std::optional<SignOfLife>& sign, LogTime time, std::optional<LogTime> start,
                                bool is_fatal) {
    if (!sign) {
      return false;
    }
    const Duration lead = is_later(sign->start, start) ? *sign->start - *start : Duration::zero();
    return sign->time - time > lead + (is_fatal ? (3 * sign->pace) + clock_skew : stamp_resolution);
  }

  bool was_outlived(const SurvivalCandidate& candidate, std::optional<LogTime> start, const Endings& endings) const {
    const AttributedLine& line = *candidate.line;
    const Training& training = candidate.training;
    const std::optional<LogTime> time = line.observation->time;
    const auto* raised = line.get<Raised>();
    const bool is_fatal = is_fatal_error(line.event()) || is_any<Finished, Stack>(line.kind());
    const std::uint32_t steps = training.steps_after(line);
    const bool has_steps = steps >= (is_fatal ? steps_that_prove : 1) && !is_later(time, training.until);
    // PyTorch's exception hook ran, so the process was exiting, unless it was a child process of the rank.
    if (raised != nullptr && raised->fatal && !raised->presumed && (raised->has_traceback || !has_steps)) {
      return has_steps && candidate.writer_waited_later;
    }
    // A traceback from the top of the script looks uncaught, but the process that printed this one went on.
    if (raised != nullptr && raised->fatal &&
        (candidate.writer_waited_later || endings.ended_well_without(line.rank))) {
      return true;
    }
    const bool may_be_flush = raised != nullptr && raised->has_traceback && !candidate.writer_raised_again &&
                              !candidate.writer_waited_later && endings.may_have_flushed(line.rank);
    if (has_steps && (!may_be_flush || (training.until && (time || steps >= dated_steps_beyond_a_flush)))) {
      return true;
    }
    const std::optional<LogTime> latest = may_be_flush ? time : candidate.latest;
    return latest && (was_at_work_after(last_step_, *latest, start, is_fatal) ||
                      was_at_work_after(stuck_since_, *latest, start, true));
  }

  /// With --tee a rank's lines are in two files, of which only one may show what came after.
  void record(const std::vector<std::vector<SurvivalCandidate>>& candidates) {
    using Key = std::pair<std::optional<Rank>, LineText>;
    std::map<Key, std::pair<std::size_t, bool>> shown;
    const auto for_each = [&](auto visit) {
      for (std::size_t index = 0; index < candidates.size(); ++index) {
        for (const SurvivalCandidate& candidate : candidates[index]) {
          visit(index, candidate, Key(candidate.line->rank, candidate.line->observation->text));
        }
      }
    };
    // Candidates are listed from the end, so the first of a file is the last that it holds.
    for_each([&](std::size_t index, const SurvivalCandidate& candidate, const Key& key) {
      if (candidate.training.steps_by_end > 0) {
        shown.try_emplace(key, index, candidate.line->phase == Phase::survived);
      }
    });
    std::set<std::pair<std::optional<Rank>, std::size_t>> recorded;
    for_each([&](std::size_t index, const SurvivalCandidate& candidate, const Key& key) {
      AttributedLine& line = *candidate.line;
      const auto copy = key.first ? shown.find(key) : shown.end();
      const bool is_copy = copy != shown.end() && copy->second.first != index;
      line.phase = is_copy && copy->second.second ? Phase::survived : line.phase;
      const Observation& observation = *line.observation;
      if (line.phase != Phase::survived || is_copy || !is_any<Raised>(observation.event)) {
        return;
      }
      job_.survived_count += 1 + observation.folded;
      if (recorded.emplace(line.rank, line.rank ? 0 : index).second) {
        const std::uint32_t steps = candidate.training.steps_after(line);
        job_.survived.push_back({{observation.event, logs_[index].source(line)},
                                 candidate.training.steps_by_end > 0 ? std::optional(steps) : std::nullopt});
      }
    });
  }

  AttemptLogs& logs_;
  Job& job_;
  std::optional<SignOfLife> last_step_;
  std::optional<SignOfLife> stuck_since_;
};

}  // namespace

void mark_survived(AttemptLogs& logs, Job& job, unsigned threads) { SurvivalFinder(logs, job).find(threads); }

}  // namespace culprit
