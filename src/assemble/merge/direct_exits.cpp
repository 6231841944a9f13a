#include "assemble/merge/direct_exits.hpp"

#include "model/exit_code.hpp"

namespace culprit {
namespace {

void record_tasks(const AttributedLog& log, Job& job) {
  bool tearing_down = false;
  bool cancelled = false;
  bool after_failed_task = false;
  for (const AttributedLine& line : log.lines) {
    if (const auto* word = line.get<Cancelled>()) {
      after_failed_task = after_failed_task || word->is_for_failed_task();
      cancelled = !after_failed_task;
    }
    const auto* exit = line.get<TaskExit>();
    if (exit == nullptr) {
      continue;
    }
    const bool is_teardown = tearing_down || (after_failed_task && exit->tasks.size() > 1);
    const bool was_stopped =
        cancelled || signal_of(exit->code) == SIGTERM || (is_teardown && signal_of(exit->code) == SIGKILL);
    for (const Rank task : exit->tasks.expand()) {
      if (task < job.size() && !job.ranks[task].exit) {
        RankRecord& rank = job.ranks[task];
        rank.host = rank.host.empty() ? exit->host : rank.host;
        rank.exit = Exit{.kind = was_stopped && !exit->out_of_memory ? Exit::Kind::signalled : Exit::Kind::by_itself,
                         .code = exit->code,
                         .first_on_node = !tearing_down,
                         .out_of_memory = exit->out_of_memory,
                         .source = log.source(line)};
      }
    }
    tearing_down = true;
  }
}

void record_process(const ProcessExit& exit, const Source& source, bool tearing_down, RankRecord& rank) {
  if (rank.exit) {
    return;
  }
  Exit& record = rank.exit.emplace();
  record.kind = exit.code == 0 ? Exit::Kind::clean : Exit::Kind::by_itself;
  if (signal_of(exit.code) == SIGTERM || (tearing_down && signal_of(exit.code) == SIGKILL)) {
    record.kind = Exit::Kind::signalled;
  }
  record.code = exit.code;
  record.first_on_node = true;
  record.out_of_memory = exit.out_of_memory;
  record.source = source;
}

}  // namespace

void record_direct_exits(const AttemptLogs& logs, const Attribution& attribution, Job& job) {
  bool ran_out_of_memory = false;
  job.for_each<ProcessExit>([&](std::optional<Rank>, const Report& report) {
    const auto& exit = report.as<ProcessExit>();
    ran_out_of_memory = ran_out_of_memory || (exit.out_of_memory && !exit.pid);
  });
  for (const AttributedLog& log : logs) {
    if (!log.kinds_in_file.has_any<TaskExit, ProcessExit>()) {
      continue;
    }
    if (attribution.tasks_are_ranks) {
      record_tasks(log, job);
    }
    bool tearing_down = false;
    for (const AttributedLine& line : log.lines) {
      const auto* exit = line.get<ProcessExit>();
      if (exit == nullptr) {
        continue;
      }
      const std::optional<Rank> rank = exit->pid ? line.rank : exit->rank;
      if (rank && *rank < job.size()) {
        record_process(*exit, log.source(line), tearing_down, job.ranks[*rank]);
      }
      tearing_down = tearing_down || exit->rank;
    }
  }
  // Slurm and Kubernetes say that something was killed for memory, and the launcher says what was killed.
  for (RankRecord& rank : job.ranks) {
    if (ran_out_of_memory && rank.exit && rank.exit->kind == Exit::Kind::by_itself &&
        signal_of(rank.exit->code) == SIGKILL) {
      rank.exit->out_of_memory = true;
    }
  }
}

}  // namespace culprit
