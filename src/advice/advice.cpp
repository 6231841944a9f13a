#include "advice/advice.hpp"

#include <algorithm>

#include "action/steps.hpp"
#include "advice/collecting.hpp"
#include "advice/remedies.hpp"
#include "advice/situation.hpp"
#include "model/endings.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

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

std::vector<std::string> advise_in_words(const Analysis& analysis, const Finding& finding,
                                         const std::vector<FoundLead>& leads, const Diagnosis& diagnosis,
                                         const Situation& situation) {
  if (situation.may_hide_failure) {
    return {"Fetch a whole copy of that file, and run culprit again: it could hide a failure."};
  }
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
  std::vector<std::string> steps;
  if (diagnosis.known_error) {
    steps.push_back(diagnosis.known_error->fix);
  }
  bool has_lead = false;
  for (const FoundLead& lead : leads) {
    if (!lead.step.empty()) {
      steps.push_back(lead.step);
      has_lead = true;
    }
  }
  append(steps, advise_on_cause(analysis, finding, diagnosis, situation.fault_source, has_lead));
  if (diagnosis.confidence == Confidence::low || (diagnosis.culprits.empty() && analysis.job.layout_unclear)) {
    append(steps, advise_on_collecting(analysis, diagnosis, !steps.empty()));
  }
  const bool settings_cannot_help =
      std::ranges::any_of(analysis.alarms.timeouts,
                          [](const Alarm& alarm) { return alarm.report->as<Timeout>().unnamed; }) ||
      std::ranges::any_of(analysis.job.ranks,
                          [](const RankRecord& rank) { return rank.dump && rank.dump->traits.gloo; });
  const bool is_about_waiting = !settings_cannot_help && diagnosis.failure != Failure::rank_crash &&
                                diagnosis.failure != Failure::init_timeout && diagnosis.failure != Failure::unknown &&
                                diagnosis.failure != Failure::comm_error;
  if ((is_about_waiting || (analysis.job.recorder_was_off && analysis.job.ranks.empty())) &&
      diagnosis.confidence != Confidence::high) {
    if (const std::optional<std::string> settings = advise_on_settings(analysis, diagnosis)) {
      // Only the first three steps are shown, and this must be one of them.
      steps.insert(steps.begin() + std::min<std::ptrdiff_t>(std::ssize(steps), 2), *settings);
    }
  }
  if (steps.empty()) {
    const bool stood_still = diagnosis.failure == Failure::hang || diagnosis.failure == Failure::watchdog_timeout ||
                             diagnosis.failure == Failure::heartbeat_stall ||
                             diagnosis.failure == Failure::init_timeout;
    steps.push_back(
        stood_still
            ? while_it_hangs(analysis, "save the Python stack of every rank (py-spy dump --pid PID), and add them.")
            : "Add the standard error of every rank, and the output of every launcher, and run culprit again.");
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

void advise(const Analysis& analysis, const Finding& finding, const std::vector<FoundLead>& leads,
            Diagnosis& diagnosis) {
  const Situation situation = describe_situation(analysis, finding, diagnosis);
  diagnosis.plan = decide(situation);
  std::vector<Step> steps = advise_on_hosts(situation, diagnosis);
  for (std::string& text : advise_in_words(analysis, finding, leads, diagnosis, situation)) {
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
