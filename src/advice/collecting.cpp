#include "advice/collecting.hpp"

#include <algorithm>

#include "action/settings.hpp"
#include "model/endings.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {

std::optional<std::string> advise_on_settings(const Analysis& analysis, const Diagnosis& diagnosis) {
  const Job& job = analysis.job;
  if (std::ranges::any_of(analysis.alarms.timeouts,
                          [](const Alarm& alarm) { return alarm.report->as<Timeout>().before_recorder; })) {
    return fmt::format(
        "This PyTorch (2.1 or older) has no flight recorder. For the next run set {}, which names the ranks "
        "that did not join.",
        advised_assignment(Purpose::desync_report, 201));
  }
  const Report* timeout = job.find<Timeout>();
  if (const std::string_view library = timeout != nullptr ? timeout->as<Timeout>().library.view() : "";
      !library.empty()) {
    if (diagnosis.coverage.dumps > 0) {
      return std::nullopt;
    }
    const CommBackend backend = library == "HCCL" ? CommBackend::hccl : CommBackend::xccl;
    std::vector<std::string> settings;
    for (const Purpose purpose :
         {Purpose::buffer_size, Purpose::dump_on_timeout, Purpose::monitoring, Purpose::dump_path}) {
      if (!advised_setting(purpose, first_with_recorder, backend).advised.empty()) {
        settings.push_back(advised_assignment(purpose, first_with_recorder, backend));
      }
    }
    return fmt::format("For the next run set {}, and add the dumps.", join(settings, " "));
  }
  // A backend that records through a hook has no GPU events, so turning timing on would not help.
  const bool has_timing = std::ranges::any_of(job.ranks, [](const RankRecord& rank) {
    return rank.dump && (rank.dump->traits.timing || rank.dump->traits.hooked);
  });
  const bool wants_timing = !has_timing && !analysis.graph.stalls.empty() && analysis.graph.ends.empty();
  const std::string timing = advised_assignment(Purpose::timing);
  if (diagnosis.coverage.dumps > 0) {
    return wants_timing ? std::optional("For the next run set " + timing +
                                        ", which shows whose GPU never started the operation.")
                        : std::nullopt;
  }
  return fmt::format(
      "Turn the flight recorder on for the next run (PyTorch 2.3 or later): set {} {} {}{}, with a DIR that all hosts "
      "share. culprit doctor checks them.",
      advised_assignment(Purpose::buffer_size), advised_assignment(Purpose::dump_on_timeout),
      wants_timing ? timing + " " : "", advised_assignment(Purpose::dump_path));
}

std::vector<std::string> advise_on_collecting(const Analysis& analysis, const Diagnosis& diagnosis, bool has_steps) {
  std::vector<std::string> steps;
  const std::vector<Rank> unheard =
      filtered(ranks_in(diagnosis.suspects), [&](Rank rank) { return !analysis.job.ranks[rank].has_error_log; });
  const Report* lost_store = diagnosis.failure == Failure::unknown ? analysis.job.find<StoreLost>() : nullptr;
  if (diagnosis.failure == Failure::unknown && find_failed_task(analysis.job) != nullptr) {
    steps.emplace_back(
        "Add the logs of the job's other nodes, and run culprit again: the task that failed is in one of them.");
  } else if (lost_store != nullptr && !lost_store->as<StoreLost>().host.empty()) {
    steps.push_back(
        fmt::format("Add the log of {}, which hosted the store, and run culprit again: the first error is there.",
                    lost_store->as<StoreLost>().host));
  } else if (!unheard.empty()) {
    steps.push_back(
        fmt::format("Collect the standard error and dumps of {}, with the launcher's output, and run culprit again.",
                    name_ranks(unheard)));
  } else if (diagnosis.coverage.logs == 0) {
    steps.emplace_back("Add the ranks' logs and the launcher's output, and run culprit again.");
  } else if (!diagnosis.world_size && analysis.graph.ends.empty() && !has_steps) {
    steps.emplace_back(
        "Make sure that the logs of every node are here. Nothing states how many ranks there were; --world-size N "
        "would.");
  }
  if (analysis.job.layout_unclear) {
    steps.emplace_back(
        "Some lines give only a local rank. If the logs' names are in the order of the nodes, add --ranks-per-node N.");
  }
  const bool may_be_hardware = !has_steps && (diagnosis.failure == Failure::comm_error ||
                                              (analysis.graph.ends.empty() && !analysis.graph.stalls.empty()));
  const bool has_kernel_logs =
      !analysis.job.hosts.empty() && std::ranges::all_of(analysis.job.hosts, &Host::has_kernel_log);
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

}  // namespace culprit
