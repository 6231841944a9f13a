#include "assemble/merge/kernel_kills.hpp"

#include <algorithm>

#include "model/exit_code.hpp"
#include "timeline/zones.hpp"
#include "util/text.hpp"
#include "util/unanimous.hpp"

namespace culprit {
namespace {

bool is_python(const KernelEvent& kill) { return contains_any(kill.text, {"(python", "(pt_"}); }

bool died_of_sigkill(const RankRecord& rank) {
  return rank.exit && rank.exit->kind == Exit::Kind::by_itself && signal_of(rank.exit->code) == SIGKILL;
}

/// Pids are reused, but not within the few hours by which time zones differ.
bool is_same_day(const KernelEvent& kill, const RankRecord& rank) {
  const std::optional<LogTime> time = rank.exit ? rank.exit->source.time : std::nullopt;
  return time && kill.time ? std::chrono::abs(*time - *kill.time) < std::chrono::hours(15) : is_python(kill);
}

/// A container has its own pids, so only the time links the kill to the rank. The launcher sees a death seconds late.
bool is_same_moment(const KernelEvent& kill, const RankRecord& rank) {
  const std::optional<LogTime> time = rank.exit ? rank.exit->source.time : std::nullopt;
  return time && kill.time && *time - *kill.time >= std::chrono::seconds(-2) &&
         *time - *kill.time <= std::chrono::seconds(35) && is_python(kill);
}

/// If no launcher reports the exit, the job must have failed that day, with no error or normal exit from this rank.
bool fell_silent_at(const KernelEvent& kill, const RankRecord& rank, const Job& job) {
  const Report* alarm = job.find<Timeout>();
  alarm = alarm != nullptr ? alarm : job.find<CommError>();
  const bool spoke = std::ranges::any_of(rank.reports, [](const Report& report) {
    return is_worker_error(report.event) || is_any<Finished>(report.event);
  });
  const std::optional<LogTime> time = alarm != nullptr ? alarm->source.time : std::nullopt;
  return alarm != nullptr && !spoke && (!time || !kill.time || std::chrono::abs(*time - *kill.time) < widest_zone);
}

std::optional<Rank> find_victim(const KernelEvent& kill, const Host& host, const Job& job, bool job_lost_a_process) {
  Unanimous<Rank> by_pid;
  Unanimous<Rank> by_moment;
  const auto consider = [&](Rank rank) {
    const RankRecord& record = job.ranks[rank];
    if (record.pid && record.pid == kill.pid && is_same_day(kill, record)) {
      by_pid.state(rank);
    } else if (!host.ranks.empty() && died_of_sigkill(record) && is_same_moment(kill, record)) {
      by_moment.state(rank);
    }
  };
  std::ranges::for_each(host.ranks, consider);
  for (Rank rank = 0; host.ranks.empty() && job.pids_tell_ranks_apart() && rank < job.size(); ++rank) {
    consider(rank);
  }
  const std::optional<Rank> rank = by_pid.stated() ? by_pid.value() : by_moment.value();
  if (!rank || job.ranks[*rank].exit) {
    return rank && died_of_sigkill(job.ranks[*rank]) ? rank : std::nullopt;
  }
  return job_lost_a_process || fell_silent_at(kill, job.ranks[*rank], job) ? rank : std::nullopt;
}

}  // namespace

void record_kernel_kills(Job& job) {
  bool lost_a_process = false;
  job.for_each<ProcessExit>([&](std::optional<Rank>, const Report& report) {
    lost_a_process = lost_a_process || signal_of(report.as<ProcessExit>().code) == SIGKILL;
  });
  for (const Host& host : job.hosts) {
    for (const HostFile& file : host.files) {
      for (const KernelEvent& event : file.facts->events) {
        const std::optional<Rank> rank =
            event.kind == KernelEvent::Kind::oom_kill ? find_victim(event, host, job, lost_a_process) : std::nullopt;
        if (!rank) {
          continue;
        }
        std::optional<Exit>& known = job.ranks[*rank].exit;
        Exit& exit = known ? *known : known.emplace(Exit{.code = -SIGKILL});
        exit.first_on_node = true;
        exit.out_of_memory = true;
        exit.source = {.file = file.file,
                       .line = event.line,
                       .time = exit.source.time ? exit.source.time : event.time,
                       .text = LineText(event.text)};
      }
    }
  }
}

}  // namespace culprit
