#include "advice/remedies.hpp"

#include "advice/known_error.hpp"
#include "advice/leads.hpp"
#include "model/exit_code.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

using Steps = std::vector<std::string>;

/// Whom the steps are about.
struct Subject {
  explicit Subject(const Diagnosis& diagnosis) : culprits(ranks_in(diagnosis.culprits)) {
    ranks = culprits.empty() ? "the ranks" : name_ranks(culprits);
    hosts =
        name_hosts(diagnosis.culprits.empty() ? diagnosis.suspects : diagnosis.culprits,
                   culprits.empty() ? "each host" : fmt::format("the host{} of {}", agree(culprits, "", "s"), ranks));
  }

  std::vector<Rank> culprits;
  std::string ranks;
  std::string hosts;
};

std::string advise_on_unknown_error(const Finding& finding, const Diagnosis& diagnosis, const Subject& subject) {
  const Raised* error = finding.error;
  std::string place = "the line that is cited above";
  if (error != nullptr && !error->site.empty()) {
    place = error->own_site.empty() ? error->site.view() : error->own_site.view();
  }
  if (subject.culprits.size() == 1 && diagnosis.timeline.last_step) {
    return fmt::format(
        "Only {} raised it, after earlier steps had run, so look first at the batch that it was on or "
        "at work that it does alone. Start at {}.",
        subject.ranks, place);
  }
  return fmt::format("Fix the code, the settings or the data that led to the error. Start at {}.", place);
}

Steps advise_on_gpu_fault(const Diagnosis& diagnosis, const Subject& subject, FaultSource fault_source) {
  const std::string kernel_log = fmt::format(
      "Read the kernel log of {} (dmesg -T). A GPU error at that time, such as an Xid, points to the hardware.",
      subject.hosts);
  if (fault_source == FaultSource::hardware) {
    return diagnosis.known_error ? Steps{kernel_log}
                                 : Steps{"This error is the hardware's; restart on other hosts.", kernel_log};
  }
  if (fault_source == FaultSource::code) {
    return diagnosis.known_error ? Steps()
                                 : Steps{
                                       "Find the kernel that failed, as a rule on an index out of range: "
                                       "CUDA_LAUNCH_BLOCKING=1 shows its true place."};
  }
  if (diagnosis.known_error) {
    return {kernel_log};
  }
  return {kernel_log + " If there is none, suspect the code: CUDA_LAUNCH_BLOCKING=1 shows the kernel that failed."};
}

std::string advise_on_unknown_cause(const Analysis& analysis, const Subject& subject) {
  const OwnFailure* death = find_silent_death(analysis, subject.culprits);
  if (death != nullptr && death->exit != nullptr && death->exit->code && !signal_of(death->exit->code)) {
    return fmt::format(
        "The error of {} is not in these files. Find its standard error, which torchrun keeps under "
        "--log-dir with --tee 3, or look for a sys.exit({}).",
        subject.ranks, *death->exit->code);
  }
  return fmt::format("Read the last lines of {}, and the kernel log of {} (dmesg -T).", subject.ranks, subject.hosts);
}

/// For an error or a death that no signature has a fix for.
Steps advise_without_fix(const Analysis& analysis, const Finding& finding, const Diagnosis& diagnosis,
                         const Subject& subject, FaultSource fault_source) {
  switch (diagnosis.cause) {
    case Cause::collective_mismatch:
      return {
          "Look for a branch, a shape or a dtype that depends on the rank or its data: every member must make the "
          "same calls in the same order."};
    case Cause::exception:
      return {fault_source == FaultSource::transient
                  ? "Rerun the step from the last checkpoint. The same error again is the job's or its data's."
                  : advise_on_unknown_error(finding, diagnosis, subject)};
    case Cause::out_of_memory:
      return {
          fmt::format("Lower the memory that {} need{}: a smaller batch, shorter samples or activation checkpointing.",
                      subject.ranks, agree(subject.culprits, "s", ""))};
    case Cause::killed:
      return {fmt::format("Read the kernel log of {} (dmesg -T) for the OOM killer, a segfault or a reboot.",
                          subject.hosts),
              "If it was the OOM killer, ask for more host memory, or use fewer data-loader workers."};
    case Cause::fabric:
      return {
          fmt::format("Check the links of {}: port state and error counters (ibstat, nvidia-smi nvlink -e), and "
                      "link events in the kernel log.",
                      subject.hosts)};
    case Cause::unknown:
      return subject.culprits.empty() ? Steps() : Steps{advise_on_unknown_cause(analysis, subject)};
    default:
      return {};
  }
}

}  // namespace

std::string while_it_hangs(const Analysis& analysis, std::string_view what_to_do) {
  return fmt::format("{}, {}", analysis.motion.seen_standing ? "While it still hangs" : "If it hangs again",
                     what_to_do);
}

std::vector<std::string> advise_on_cause(const Analysis& analysis, const Finding& finding, const Diagnosis& diagnosis,
                                         FaultSource fault_source, bool has_lead) {
  const Subject subject(diagnosis);
  const std::string read_xids =
      fmt::format("Look for Xid errors in the kernel log of {} (dmesg -T), and read nvidia-smi -q.", subject.hosts);
  Steps steps;
  switch (diagnosis.cause) {
    case Cause::host_stall:
      if (const Report* stack =
              subject.culprits.empty() ? nullptr : first_report<Stack>(analysis.job.ranks[subject.culprits[0]].reports);
          stack != nullptr && !stack->as<Stack>().site.empty() && !stack->as<Stack>().in_collective) {
        return {fmt::format("Find what {} waits for: storage, a lock or another process.", stack->as<Stack>().site)};
      }
      if (!has_lead) {
        steps = {
            fmt::format("Find what {} did next: the data loader, a checkpoint, the file system, or work that only "
                        "one rank does.",
                        subject.ranks)};
      }
      steps.push_back(
          while_it_hangs(analysis, fmt::format("take the Python stack of {}: py-spy dump --pid PID.", subject.ranks)));
      return steps;
    case Cause::straggler:
      return has_lead
                 ? Steps()
                 : Steps{fmt::format("Find what took {} so long: the data loader, storage, or load on {}.",
                                     subject.ranks, subject.hosts),
                         fmt::format("That work did finish. If it is expected, {}.", raise_the_timeout(analysis.job))};
    case Cause::early_exit:
      return {
          fmt::format("Find why {} left the loop first. Shards of unequal length are the usual reason; give every "
                      "rank the same number of steps.",
                      subject.ranks)};
    case Cause::deadlock:
      return {
          "Make every rank issue these operations in the same order. Two sends that face each other need "
          "batch_isend_irecv."};
    case Cause::gpu_fault:
      return advise_on_gpu_fault(diagnosis, subject, fault_source);
    case Cause::gpu_stall:
      return {read_xids + " If they show nothing, suspect a kernel of the job that never returns."};
    case Cause::process_stall:
      if (analysis.job.find<WorkerStuck>() != nullptr) {
        return {fmt::format("Look for hung tasks, storage and Xid errors in the kernel log of {} (dmesg -T).",
                            subject.hosts),
                "No signal ends a process in that state. If it is still there, reboot the host."};
      }
      return has_lead ? Steps()
                      : Steps{read_xids, while_it_hangs(analysis,
                                                        "see whether it is stopped (ps) or where it is stuck: "
                                                        "py-spy dump --native --pid PID.")};
    default:
      break;
  }
  const bool is_told = diagnosis.known_error || (has_lead && subject.culprits.empty());
  steps = is_told ? Steps() : advise_without_fix(analysis, finding, diagnosis, subject, fault_source);
  if (diagnosis.cause == Cause::exception && fault_source == FaultSource::transient && !subject.culprits.empty()) {
    steps.push_back(fmt::format("If it comes back only on {}, have that host tested.", subject.hosts));
  }
  // A link that failed in mid-run is worth checking, whatever fix the error's signature gives.
  if (diagnosis.cause == Cause::fabric && is_told && diagnosis.timeline.last_step) {
    steps = advise_without_fix(analysis, finding, diagnosis, subject, fault_source);
  }
  return steps;
}

}  // namespace culprit
