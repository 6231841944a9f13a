#include "verdict/advice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "action/settings.hpp"
#include "action/steps.hpp"
#include "rules/wording.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"
#include "verdict/publish.hpp"

namespace culprit {
namespace {

std::string name_hosts(const std::vector<Party>& parties, std::string_view otherwise) {
  std::vector<std::string> hosts;
  for (const Party& party : parties) {
    if (!party.host) {
      return std::string(otherwise);
    }
    hosts.push_back(*party.host);
  }
  sort_unique(hosts);
  if (hosts.empty() || hosts.size() > 2) {
    return std::string(otherwise);
  }
  return hosts.size() == 1 ? hosts.front() : hosts.front() + " and " + hosts.back();
}

std::vector<std::string> advise_on_cause(const Diagnosis& diagnosis, Ground ground) {
  const std::vector<Rank> culprits = ranks_in(diagnosis.culprits);
  const std::string ranks = culprits.empty() ? "the ranks" : name_ranks(culprits);
  const std::string hosts =
      name_hosts(diagnosis.culprits.empty() ? diagnosis.suspects : diagnosis.culprits, "the hosts concerned");
  const std::string read_xids =
      fmt::format("Look for Xid errors in the kernel log of {} (dmesg -T), and read nvidia-smi -q.", hosts);
  const std::string take_stack = "If it hangs again, take the Python stack there while it does: py-spy dump --pid PID.";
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
      if (ground == Ground::passing) {
        return {"Rerun the step from the last checkpoint. The same error again is the job's or its data's.",
                fmt::format("If it does not come back, or stays with the host, test {}.", hosts)};
      }
      if (std::ranges::find(diagnosis.fits, Circumstance::full_disk) != diagnosis.fits.end()) {
        return {
            "Free some space or raise the quota (df -h, quota), and check the last checkpoint: it may be cut short."};
      }
      return {"Read the log at the line cited above, and fix the code or the data that caused the error."};
    case Cause::out_of_memory:
      if (contains(diagnosis.summary, "its host ran out")) {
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
      if (contains(diagnosis.summary, "SIGSEGV")) {
        return {fmt::format("Find the library that crashed in the kernel log of {} (dmesg -T).", hosts),
                "For the next run set PYTHONFAULTHANDLER=1, which prints the Python stack at a segfault."};
      }
      return {
          fmt::format("Read the kernel log of {} (dmesg -T) for the OOM killer, a segfault or a reboot, and the "
                      "scheduler's record of that node.",
                      hosts)};
    case Cause::gpu_fault:
      if (ground == Ground::hardware) {
        return {"This error is the hardware's; restart on other hosts.", read_xids};
      }
      if (ground == Ground::code) {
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
      return {
          read_xids,
          "If it hangs again, see whether it is stopped (ps) or where it is stuck: py-spy dump --native --pid PID."};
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

/// The few settings that would have decided it.
std::optional<std::string> advise_on_settings(const Analysis& analysis, const Diagnosis& diagnosis) {
  const Job& job = analysis.job;
  if (std::ranges::any_of(analysis.alarms.timeouts,
                          [](const Alarm& alarm) { return alarm.report->as<Timeout>().before_recorder; })) {
    return fmt::format(
        "This PyTorch (2.1 or older) has no flight recorder. For the next run set {}, which names the ranks "
        "that did not join.",
        advised_assignment(Purpose::desync_report, 201));
  }
  const bool has_timing =
      std::ranges::any_of(job.ranks, [](const RankRecord& rank) { return rank.dump && rank.dump->traits.timing; });
  const bool wants_timing = !has_timing && !analysis.graph.stalls.empty() && analysis.graph.ends.empty();
  const std::string timing = advised_assignment(Purpose::timing);
  if (diagnosis.coverage.dumps > 0) {
    return wants_timing ? std::optional("For the next run set " + timing +
                                        ", which shows whose GPU never started the operation.")
                        : std::nullopt;
  }
  return fmt::format(
      "For the next run (PyTorch 2.3 or later) set {} {} {}{}, where DIR exists, is shared, and is new for each run. "
      "culprit doctor checks them.",
      advised_assignment(Purpose::buffer_size), advised_assignment(Purpose::dump_on_timeout),
      wants_timing ? timing + " " : "", advised_assignment(Purpose::dump_path));
}

std::vector<std::string> advise_on_collecting(const Analysis& analysis, const Diagnosis& diagnosis) {
  std::vector<std::string> steps;
  const std::vector<Rank> unheard =
      filtered(ranks_in(diagnosis.suspects), [&](Rank rank) { return !analysis.job.ranks[rank].heard; });
  if (!unheard.empty()) {
    steps.push_back(
        fmt::format("Collect the standard error and dumps of {}, with the launcher's output, and run culprit again.",
                    name_ranks(unheard)));
  } else if (diagnosis.coverage.logs == 0) {
    steps.emplace_back("Add the ranks' logs and the launcher's output, and run culprit again.");
  } else if (!diagnosis.world_size && analysis.graph.ends.empty()) {
    steps.emplace_back(
        "Make sure that the logs of every node are here. Nothing states how many ranks there were; --world-size N "
        "would.");
  }
  if (analysis.job.layout_unclear) {
    steps.emplace_back(
        "Some lines give only a local rank. If the logs' names are in the order of the nodes, add --ranks-per-node N.");
  }
  const bool may_be_hardware =
      diagnosis.failure == Failure::comm_error || (analysis.graph.ends.empty() && !analysis.graph.stalls.empty());
  const bool has_kernel_logs =
      !analysis.job.hosts.empty() && std::ranges::all_of(analysis.job.hosts, [](const Host& host) {
        return std::ranges::any_of(host.files, [](const HostFile& file) { return file.facts->has_kernel_log; });
      });
  if (may_be_hardware && diagnosis.cause == Cause::unknown && has_kernel_logs) {
    steps.emplace_back(
        diagnosis.host_events.empty()
            ? "The hosts' kernel logs hold nothing from that time, so suspect a kernel of the job that never returns."
            : "Save the kernel logs again with dated lines (dmesg --time-format iso), and add nvidia-smi -q.");
  } else if (may_be_hardware && diagnosis.cause == Cause::unknown) {
    steps.push_back(
        fmt::format("Before they reboot, read the kernel logs of {} (dmesg -T) for Xid errors and link events.",
                    name_hosts(diagnosis.suspects, "the job's hosts")));
  }
  return steps;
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

std::vector<std::string> advise_in_words(const Analysis& analysis, const Diagnosis& diagnosis, Ground ground) {
  if (diagnosis.failure == Failure::none) {
    return advise_on_stragglers(diagnosis);
  }
  if (diagnosis.failure == Failure::cancelled) {
    if (ground == Ground::passing) {
      return {"Resume from the last checkpoint: nothing here points to a fault in the job."};
    }
    return {"Ask the scheduler who stopped the job: a time limit, a preemption or a person."};
  }
  std::vector<std::string> steps = advise_on_cause(diagnosis, ground);
  if (diagnosis.cause == Cause::unknown && !diagnosis.culprits.empty()) {
    steps.push_back(fmt::format("Read the last lines of {}, and the kernel log of {} (dmesg -T).",
                                name_ranks(ranks_in(diagnosis.culprits)), name_hosts(diagnosis.culprits, "that host")));
  }
  if (diagnosis.confidence == Confidence::low || (diagnosis.culprits.empty() && analysis.job.layout_unclear)) {
    append(steps, advise_on_collecting(analysis, diagnosis));
  }
  const bool is_gloo = std::ranges::any_of(analysis.alarms.timeouts,
                                           [](const Alarm& alarm) { return alarm.report->as<Timeout>().by_gloo; }) ||
                       std::ranges::any_of(analysis.job.ranks,
                                           [](const RankRecord& rank) { return rank.dump && rank.dump->traits.gloo; });
  const bool is_about_waiting = !is_gloo && diagnosis.failure != Failure::rank_crash &&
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
    steps.emplace_back(
        "If it hangs again, save the Python stack of every rank while it does (py-spy dump --pid PID), and add them.");
  }
  return steps;
}

/// The steps that the plan calls for, which come before any other.
std::vector<Step> advise_on_hosts(const Situation& situation, const Diagnosis& diagnosis) {
  const Plan& plan = diagnosis.plan;
  if (!plan.drain.empty()) {
    return drain_steps(plan, diagnosis.scheduler,
                       diagnosis.cause == Cause::fabric && !contains(plan.drain.front().reason, "NVSwitch"));
  }
  const bool is_held_back = plan.action == Action::collect_more || plan.action == Action::check_fabric;
  if (is_held_back && are_many(situation.blamed, situation.host_count)) {
    return {
        {"Several hosts look bad at once. Find what they share before taking any out: a switch, a power feed, a "
         "driver or storage."}};
  }
  if (situation.ground == Ground::hardware && !situation.blamed.empty() && situation.blamed.front().node.empty()) {
    return {find_node_step(situation.blamed.front().host)};
  }
  return {};
}

}  // namespace

void advise(const Analysis& analysis, const Situation& situation, Diagnosis& diagnosis) {
  diagnosis.plan = decide(situation);
  std::vector<Step> steps = advise_on_hosts(situation, diagnosis);
  for (std::string& text : advise_in_words(analysis, diagnosis, situation.ground)) {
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
