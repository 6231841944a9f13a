#include "advice/advice.hpp"

#include <algorithm>

#include "action/steps.hpp"
#include "advice/collecting.hpp"
#include "model/endings.hpp"
#include "model/exit_code.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

/// The death that the verdict tells of, where no error of the process's own explains it.
const OwnFailure* find_silent_death(const Analysis& analysis, const std::vector<Rank>& culprits) {
  const OwnFailure* first = nullptr;
  for (const OwnFailure& failure : analysis.own_failures) {
    if (culprits.empty() ? first == nullptr : std::ranges::binary_search(culprits, failure.rank)) {
      if (failure.error != nullptr) {
        return nullptr;
      }
      first = first != nullptr ? first : &failure;
    }
  }
  return first;
}

/// A job that was seen standing still hangs, as far as anyone knows.
std::string_view while_it_hangs(const Analysis& analysis) {
  return analysis.motion.seen_standing ? "While it still hangs" : "If it hangs again";
}

std::vector<std::string> advise_on_cause(const Analysis& analysis, const Diagnosis& diagnosis,
                                         const Situation& situation) {
  const std::vector<Rank> culprits = ranks_in(diagnosis.culprits);
  const std::string ranks = culprits.empty() ? "the ranks" : name_ranks(culprits);
  const std::string hosts =
      name_hosts(diagnosis.culprits.empty() ? diagnosis.suspects : diagnosis.culprits, "the hosts concerned");
  const std::string read_xids =
      fmt::format("Look for Xid errors in the kernel log of {} (dmesg -T), and read nvidia-smi -q.", hosts);
  const std::string take_stack =
      analysis.motion.seen_standing
          ? "Take its Python stack now: py-spy dump --pid PID."
          : "If it hangs again, take the Python stack there while it does: py-spy dump --pid PID.";
  const OwnFailure* death = find_silent_death(analysis, culprits);
  switch (diagnosis.cause) {
    case Cause::host_stall:
      return {
          fmt::format(
              "Find what {} did next: the data loader, a checkpoint, the file system, or work that only one rank does.",
              ranks),
          take_stack};
    case Cause::straggler:
      return {
          fmt::format("Find what took {} so long: the data loader, storage, or load on {}.", ranks, hosts),
          "If that work is expected, it did finish: allow for it with timeout= in init_process_group and new_group."};
    case Cause::early_exit:
      return {
          fmt::format("Find why {} left the loop first. Shards of unequal length are the usual reason; give every rank "
                      "the same number of steps.",
                      ranks)};
    case Cause::collective_mismatch:
      return {
          "Look for a branch, a shape or a dtype that depends on the rank or its data: every member must make the same "
          "calls in the same order.",
          "Fix the code before restarting; other hosts would fail the same way."};
    case Cause::deadlock:
      return {
          "Make every rank issue these operations in the same order. Two sends that face each other need "
          "batch_isend_irecv.",
          "Fix the code before restarting; other hosts would fail the same way."};
    case Cause::exception:
      if (situation.fault_source == FaultSource::transient) {
        return {"Rerun the step from the last checkpoint. The same error again is the job's or its data's.",
                fmt::format("If it does not come back, or stays with the host, test {}.", hosts)};
      }
      if (!situation.fix.empty()) {
        return {std::string(situation.fix)};
      }
      return {"Read the log at the line cited above, and fix the code or the data that caused the error."};
    case Cause::out_of_memory:
      if (death != nullptr && death->cause == Cause::out_of_memory) {
        return {fmt::format(
            "Lower the host memory that {} need{}: fewer data-loader workers, less prefetching or caching, or a "
            "checkpoint that is not gathered on one rank. Or ask the scheduler for more.",
            ranks, agree(culprits, "s", ""))};
      }
      return {
          fmt::format("Lower the memory that {} need{}: a smaller batch, shorter samples or activation checkpointing.",
                      ranks, agree(culprits, "s", "")),
          fmt::format("If this job used to fit, look for another process on {}.", hosts)};
    case Cause::killed:
      if (death != nullptr && death->exit != nullptr && signal_of(death->exit->code) == SIGSEGV) {
        return {fmt::format("Find the library that crashed in the kernel log of {} (dmesg -T).", hosts),
                "For the next run set PYTHONFAULTHANDLER=1, which prints the Python stack at a segfault."};
      }
      return {
          fmt::format("Read the kernel log of {} (dmesg -T) for the OOM killer, a segfault or a reboot, and the "
                      "scheduler's record of that node.",
                      hosts)};
    case Cause::gpu_fault:
      if (situation.fault_source == FaultSource::hardware) {
        return {"This error is the hardware's; restart on other hosts.", read_xids};
      }
      if (situation.fault_source == FaultSource::code) {
        return {
            "Find the kernel that failed, as a rule on an index out of range: CUDA_LAUNCH_BLOCKING=1 shows its "
            "true place."};
      }
      return {read_xids,
              "With none, suspect the code: an illegal address or a device-side assert shows its true place under "
              "CUDA_LAUNCH_BLOCKING=1."};
    case Cause::gpu_stall:
      return {read_xids, "With none, suspect a kernel of the job that never returns."};
    case Cause::process_stall:
      return {read_xids,
              fmt::format("{}, see whether it is stopped (ps) or where it is stuck: py-spy dump --native --pid PID.",
                          while_it_hangs(analysis))};
    case Cause::fabric:
      return {
          fmt::format("Check the links of {}: port state and error counters (ibstat, nvidia-smi nvlink -e), and link "
                      "events in the kernel log.",
                      hosts)};
    case Cause::none:
    case Cause::unknown:
      break;
  }
  return {};
}

std::vector<std::string> advise_on_stragglers(const Diagnosis& diagnosis) {
  if (diagnosis.stragglers.empty()) {
    return {};
  }
  const Straggler& first = diagnosis.stragglers.front();
  const std::string host = first.party.host.value_or("its host");
  const int rank = first.party.rank.value_or(0);
  return {first.kind == Slowness::gpu
              ? fmt::format("Check the cooling and clocks of rank {}'s GPU on {}: nvidia-smi -q -d PERFORMANCE,CLOCK.",
                            rank, host)
              : fmt::format("Find what rank {} does between steps on {}: py-spy top --pid {}.", rank, host,
                            first.party.pid ? std::to_string(*first.party.pid) : "PID")};
}

std::vector<std::string> advise_in_words(const Analysis& analysis, const Diagnosis& diagnosis,
                                         const Situation& situation) {
  if (diagnosis.failure == Failure::none) {
    return advise_on_stragglers(diagnosis);
  }
  if (diagnosis.failure == Failure::cancelled) {
    if (lost_its_terminal(analysis.job)) {
      return {"Start it in tmux or screen, or as a batch job. nohup does not help: torchrun handles SIGHUP itself."};
    }
    if (situation.fault_source == FaultSource::transient) {
      return {"Resume from the last checkpoint: nothing here points to a fault in the job."};
    }
    return {"Ask the scheduler who stopped the job: a time limit, a preemption or a person."};
  }
  std::vector<std::string> steps = advise_on_cause(analysis, diagnosis, situation);
  if (diagnosis.cause == Cause::unknown && !diagnosis.culprits.empty()) {
    steps.push_back(fmt::format("Read the last lines of {}, and the kernel log of {} (dmesg -T).",
                                name_ranks(ranks_in(diagnosis.culprits)), name_hosts(diagnosis.culprits, "that host")));
  }
  if (diagnosis.confidence == Confidence::low || (diagnosis.culprits.empty() && analysis.job.layout_unclear)) {
    append(steps, advise_on_collecting(analysis, diagnosis));
  }
  const bool has_no_recorder =
      std::ranges::any_of(analysis.alarms.timeouts,
                          [](const Alarm& alarm) { return alarm.report->as<Timeout>().unnamed; }) ||
      std::ranges::any_of(analysis.job.ranks,
                          [](const RankRecord& rank) { return rank.dump && rank.dump->traits.gloo; });
  const bool is_about_waiting = !has_no_recorder && diagnosis.failure != Failure::rank_crash &&
                                diagnosis.failure != Failure::init_timeout && diagnosis.failure != Failure::unknown &&
                                diagnosis.failure != Failure::comm_error;
  if ((is_about_waiting || (analysis.job.recorder_was_off && analysis.job.ranks.empty())) &&
      diagnosis.confidence != Confidence::high) {
    if (const std::optional<std::string> settings = advise_on_settings(analysis, diagnosis)) {
      // Of three steps, this one must not be the one that is cut.
      steps.insert(steps.begin() + std::min<std::ptrdiff_t>(std::ssize(steps), 1), *settings);
    }
  }
  if (steps.empty()) {
    steps.emplace_back(fmt::format("{}, save the Python stack of every rank{} (py-spy dump --pid PID), and add them.",
                                   while_it_hangs(analysis), analysis.motion.seen_standing ? "" : " while it does"));
  }
  return steps;
}

/// The steps that the plan calls for, which come before any other.
std::vector<Step> advise_on_hosts(const Situation& situation, const Diagnosis& diagnosis) {
  const Plan& plan = diagnosis.plan;
  if (!plan.drain.empty()) {
    return drain_steps(plan, diagnosis.scheduler, situation.is_of_network);
  }
  const bool is_held_back = plan.action == Action::collect_more || plan.action == Action::check_fabric;
  if (is_held_back && are_many(situation.blamed, situation.host_count)) {
    return {
        {"Several hosts look bad at once. Find what they share before taking any out: a switch, a power feed, a "
         "driver or storage."}};
  }
  if (situation.fault_source == FaultSource::hardware && !situation.blamed.empty() &&
      situation.blamed.front().node.empty()) {
    return {find_node_step(situation.blamed.front().host)};
  }
  return {};
}

}  // namespace

void advise(const Analysis& analysis, const Situation& situation, Diagnosis& diagnosis) {
  diagnosis.plan = decide(situation);
  std::vector<Step> steps = advise_on_hosts(situation, diagnosis);
  for (std::string& text : advise_in_words(analysis, diagnosis, situation)) {
    steps.push_back({std::move(text)});
  }
  if (diagnosis.plan.drain.empty() && !diagnosis.plan.exclude.empty()) {
    steps.insert(steps.begin() + std::min<std::ptrdiff_t>(std::ssize(steps), 1),
                 rerun_step(diagnosis.plan, diagnosis.scheduler, "Run the job next"));
  }
  publish(steps, diagnosis.next_steps, diagnosis.commands);
  if (diagnosis.failure != Failure::none && analysis.job.find<IgnoredTimeoutSetting>() != nullptr) {
    diagnosis.notes.emplace_back("The job's NCCL_TIMEOUT has no effect: neither PyTorch nor NCCL reads it.");
  }
}

}  // namespace culprit
