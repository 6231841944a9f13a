// Stacks of a job that hangs show most ranks waiting, and a few somewhere else.

#include <algorithm>
#include <map>

#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

/// A rank or a pid, and the file if that is needed to tell processes apart.
using ProcessKey = std::pair<Pid, std::optional<FileId>>;

/// The first stack of each process.
struct ProcessStacks {
  std::vector<Alarm> stacks;
  bool has_repeat = false;
  bool has_change = false;
  std::map<ProcessKey, const Report*> first_of;
  std::map<std::string_view, std::size_t> sites;

  void add(ProcessKey process, std::optional<Rank> rank, const Report& report) {
    const auto& stack = report.as<Stack>();
    if (const auto [first, is_new] = first_of.try_emplace(process, &report); !is_new) {
      has_repeat = true;
      has_change = has_change || first->second->as<Stack>().site != stack.site;
      return;
    }
    stacks.push_back({rank, &report});
    sites[stack.site] += stack.in_collective ? 0 : 1;
  }

  bool most_wait() const {
    return 2 * std::ranges::count_if(stacks, [&](const Alarm& stack) { return is_waiting(stack); }) >
           std::ssize(stacks);
  }

  /// NCCL calls are asynchronous, so waiting ranks block at the next synchronisation, in the user's own code.
  bool is_waiting(const Alarm& process) const {
    const auto& stack = process.report->as<Stack>();
    const std::size_t alike = sites.at(stack.site);
    return stack.in_collective || (!stack.site.empty() && alike >= 3 && 2 * alike > stacks.size());
  }
};

/// A process of unknown rank may be a launcher or a data-loader worker, so stacks are taken by pid only if fewer than
/// two ranks have one.
ProcessStacks collect_stacks(const Job& job) {
  ProcessStacks of_ranks;
  ProcessStacks of_pids;
  ProcessStacks of_pids_in_files;
  job.for_each<Stack>([&](std::optional<Rank> rank, const Report& report) {
    if (rank) {
      of_ranks.add({*rank, std::nullopt}, rank, report);
    }
    if (const std::optional<Pid> pid = report.as<Stack>().pid) {
      of_pids.add({*pid, std::nullopt}, std::nullopt, report);
      of_pids_in_files.add({*pid, report.source.file}, std::nullopt, report);
    }
  });
  // Containers repeat pids. With fewer pids than ranks, one pid in two files may be two hosts and not two moments.
  const bool pids_repeat = std::ssize(of_pids.stacks) < std::max(job.size(), 2) && of_pids_in_files.most_wait();
  const ProcessStacks& by_pid = pids_repeat ? of_pids_in_files : of_pids;
  return of_ranks.stacks.size() < 2 && by_pid.stacks.size() >= 2 ? by_pid : of_ranks;
}

void blame_odd_ranks(const Job& job, const std::vector<Rank>& odd, const std::string& site, Finding& finding) {
  finding.culprits = odd;
  const Report& first = *first_report<Stack>(job.ranks[odd.front()].reports);
  const Stack::Failure failure = first.as<Stack>().failure;
  if (failure == Stack::Failure::none) {
    finding.summary =
        fmt::format("{} {} busy elsewhere while the others wait at {}", who(job, odd), agree(odd, "is", "are"), site);
    return;
  }
  const bool is_gone = failure == Stack::Failure::no_connection;
  finding.cause = is_gone ? Cause::killed : Cause::process_stall;
  finding.summary = fmt::format("{} did not answer the debug server while the others wait at {}", who(job, odd), site);
  finding.notes.emplace_back(is_gone ? "Nothing listens at its port, so the process is gone."
                                     : "The process is frozen, or a thread holds the GIL.");
  finding.evidence.push_back(first.source);
}

void note_odd_process(const Report& report, Finding& finding) {
  constexpr std::size_t most_noted = 4;
  const auto& stack = report.as<Stack>();
  if (finding.notes.size() < most_noted && !stack.site.empty()) {
    finding.notes.push_back(fmt::format("Process {} is elsewhere, at {}; no file says whether it is a rank, or which.",
                                        stack.pid.value_or(0), stack.site));
    finding.evidence.push_back(report.source);
  }
}

}  // namespace

Outcome<Finding> check_odd_stack(const Analysis& analysis) {
  const Job& job = analysis.job;
  // Stacks that were printed as a healthy job was stopped, or after an abort, are wherever the ranks happened to be.
  const bool was_stuck = job.find<Cancelled>() == nullptr || analysis.motion.silence;
  const bool timer_fired = analysis.alarms.timer_fired || analysis.alarms.watchdog_stuck_first;
  const Report* any = job.find<Stack>();
  const bool is_periodic = any != nullptr && any->as<Stack>().periodic_at;
  if (!analysis.stuck || !was_stuck || (timer_fired && !is_periodic)) {
    return Declined{"the job was not stuck, or a timer fired before any stack was taken"};
  }
  const ProcessStacks found = collect_stacks(job);
  // Two snapshots that differ show a job that is busy.
  if (found.has_change) {
    return Declined{"a rank's stack changed between two snapshots"};
  }
  // Periodic snapshots are taken of healthy jobs too, so a single one does not show a hang.
  const bool stood = !is_periodic || timer_fired || analysis.motion.silence || found.has_repeat;
  const auto waiter = std::ranges::find_if(found.stacks, [&](const Alarm& stack) { return found.is_waiting(stack); });
  if (!stood || found.stacks.size() < 2 || waiter == found.stacks.end()) {
    return Declined{"no two stacks show a rank waiting"};
  }
  Finding finding{.basis = Basis::witness, .indirect = true, .shows_hang = true, .evidence = {waiter->report->source}};
  std::vector<Rank> odd;
  for (const Alarm& stack : found.stacks) {
    if (found.is_waiting(stack)) {
      continue;
    }
    if (!stack.rank) {
      note_odd_process(*stack.report, finding);
    } else if (analysis.fates[*stack.rank] != Fate::waiting) {
      odd.push_back(*stack.rank);
    }
  }
  const std::string& site = waiter->report->as<Stack>().site;
  if (!odd.empty() && 2 * odd.size() <= found.stacks.size()) {
    blame_odd_ranks(job, odd, site, finding);
    return finding;
  }
  finding.basis = Basis::none;
  finding.cause = Cause::unknown;
  finding.suspects = odd;
  finding.summary = fmt::format("cannot tell from the stacks who holds the job up; ranks wait at {}", site);
  return finding;
}

}  // namespace culprit
