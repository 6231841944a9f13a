#include "advice/leads.hpp"

#include <algorithm>
#include <array>

#include "advice/last_activity.hpp"
#include "rules/common/citations.hpp"
#include "rules/common/wording.hpp"
#include "signatures/frameworks.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

/// The ranks that were waited for: the culprits or, failing those, the suspects.
struct Absence {
  std::vector<Rank> ranks;
  const Stall* stall = nullptr;
  bool is_proved = false;

  bool is_of_rank_0() const { return !ranks.empty() && ranks.front() == 0 && (ranks.size() == 1 || !is_proved); }
};

Absence find_absence(const Analysis& analysis, const Diagnosis& diagnosis) {
  Absence absence{.ranks = ranks_in(diagnosis.culprits), .is_proved = !diagnosis.culprits.empty()};
  absence.ranks = absence.is_proved ? absence.ranks : analysis.graph.ends;
  absence.stall = stall_awaiting(analysis, absence.ranks);
  if (absence.stall == nullptr && !analysis.graph.stalls.empty()) {
    absence.stall = analysis.graph.stalls.data();
  }
  return absence;
}

std::string advise_on_side_work(const Job& job, SideWork work, std::string_view subject) {
  const std::string longer = raise_the_timeout(job);
  switch (work) {
    case SideWork::saving:
      return fmt::format("Check the storage that {} wrote to. If the save only takes long, {}.", subject, longer);
    case SideWork::evaluating:
      return fmt::format("Evaluate on every rank. If {} must do it alone and it only takes long, {}.", subject, longer);
    case SideWork::preparing:
      return fmt::format(
          "Download and prepare the data before the job. If it must be done there and only takes long, {}.", longer);
    case SideWork::compiling:
      return fmt::format("Keep the compile cache on a local disk, and warm it. If compiling only takes long, {}.",
                         longer);
    case SideWork::loading:
      return fmt::format(
          "Find what the read of {} waited for: storage, a mount, or a loader's worker. DataLoader(timeout=...) turns "
          "such a stall into an error on that rank.",
          subject);
    default:
      return "";
  }
}

std::optional<FoundLead> lead_from_activity(const Analysis& analysis, const Absence& absence) {
  constexpr std::size_t most_ranks = 8;
  constexpr std::array topics = {
      "", "saving", "evaluating", "downloading or preparing data", "loading", "compiling", "work other than training"};
  const Job& job = analysis.job;
  std::optional<LastActivity> found;
  std::optional<Rank> rank;
  for (std::size_t index = 0; !found && index < std::min(most_ranks, absence.ranks.size()); ++index) {
    rank = absence.ranks[index];
    found = find_last_activity(job, rank);
  }
  if (!found && absence.ranks.empty()) {
    found = find_last_activity(job, std::nullopt);
  }
  if (!found) {
    return std::nullopt;
  }
  FoundLead lead{.kind = Lead::Kind::last_activity, .evidence = {found->source}};
  const std::string_view topic = topics.at(static_cast<std::size_t>(found->work));
  if (found->is_labelled) {
    lead.text = fmt::format("The last lines of rank {} are about {}.", rank.value_or(0), topic);
  } else {
    lead.text = fmt::format("The last lines before the wait are about {}{}.", topic,
                            rank ? "; they have no label, and as a rule rank 0 prints such lines" : "");
  }
  const std::vector<Alarm>& timeouts = analysis.alarms.timeouts;
  if (!timeouts.empty() && timeouts.front().report->source.precedes(found->source)) {
    lead.text += " It went on after the timeout, so it was slow and not stuck.";
  }
  if (rank) {
    lead.ranks = {*rank};
    lead.step = advise_on_side_work(job, found->work, fmt::format("rank {}", *rank));
  }
  return lead;
}

std::optional<FoundLead> lead_from_barrier(const Job& job, const Absence& absence) {
  const Stall* stall = absence.stall;
  if (stall == nullptr || !stall->is_collective() || stall->has_every_member() ||
      !may_be_barrier(job.call_of(*stall->first.operation)) || (absence.is_proved && !absence.is_of_rank_0())) {
    return std::nullopt;
  }
  const Operation& operation = *stall->first.operation;
  FoundLead lead{.kind = Lead::Kind::barrier};
  add_evidence(lead.evidence, cite_operation(job, stall->first));
  lead.text = job.call_of(operation).name == "barrier"
                  ? "The ranks waited in a barrier."
                  : "An all_reduce of one element is as a rule a barrier, though a reduced scalar looks the same.";
  if (absence.is_of_rank_0()) {
    lead.ranks = {0};
    lead.text += absence.ranks.size() == 1
                     ? " Only rank 0 missed it, which points to work that rank 0 does alone."
                     : " Rank 0 is not shown to have reached it, and often works alone before one.";
    lead.step = fmt::format(
        "Find what rank 0 does alone before that barrier, such as saving, evaluating or preparing data. If it only "
        "takes long, {}.",
        raise_the_timeout(job));
  }
  return lead;
}

bool has_trained(const Job& job) {
  bool trained = false;
  job.for_each<Progress>(
      [&](std::optional<Rank>, const Report& report) { trained = trained || is_training_step(report.event); });
  return trained;
}

std::optional<FoundLead> lead_from_first_collective(const Job& job, const Absence& absence) {
  const Stall* stall = absence.stall;
  if (absence.is_proved || stall == nullptr || !stall->is_collective() || stall->first.operation->seq.value_or(2) > 1 ||
      !stall->absent.empty() || !stall->finished.empty() || has_trained(job)) {
    return std::nullopt;
  }
  FoundLead lead{.kind = Lead::Kind::first_collective,
                 .text =
                     "This is the very first collective of its group, so the path between the GPUs has never worked. "
                     "That points to the set-up, and not to the code."};
  if (!absence.ranks.empty()) {
    lead.text = fmt::format(
        "This is the very first collective of its group. If {} reached it too, the path between the GPUs "
        "has never worked, which points to the set-up and not to the code.",
        name_ranks(absence.ranks));
  }
  add_evidence(lead.evidence, cite_operation(job, stall->first));
  const bool has_several_hosts = job.hosts.size() > 1 || job.nodes.size() > 1;
  const bool has_one_host =
      !has_several_hosts && absence.ranks.empty() &&
      std::ranges::all_of(job.ranks, [](const RankRecord& rank) { return rank.host_id || rank.node; });
  const std::string_view on_one =
      "run once with NCCL_P2P_DISABLE=1. If that works, peer-to-peer over PCIe is broken: turn off ACS or the IOMMU.";
  const std::string_view on_several =
      "set NCCL_SOCKET_IFNAME to an interface that all hosts share and, on RoCE, NCCL_IB_GID_INDEX. Test the hosts "
      "with all_reduce_perf from nccl-tests.";
  if (has_several_hosts || has_one_host) {
    lead.step = fmt::format("The job is on {}: {}", has_one_host ? "one host" : "several hosts",
                            has_one_host ? on_one : on_several);
  } else {
    lead.step = fmt::format("On one host, {} On several, {}", on_one, on_several);
  }
  return lead;
}

/// PyTorch's stuck-watchdog message always mentions CUDA and the GIL. Only its attempt to take the GIL is evidence.
FoundLead lead_from_stuck_watchdog(const Analysis& analysis) {
  const Alarm& stuck = analysis.alarms.stuck_watchdogs.front();
  const Job& job = analysis.job;
  FoundLead lead{.kind = Lead::Kind::stuck_watchdog,
                 .ranks = stuck.rank ? std::vector{*stuck.rank} : std::vector<Rank>()};
  if (const Report* held = stuck.rank ? first_report<GilHeld>(job.ranks[*stuck.rank].reports) : job.find<GilHeld>()) {
    lead.text =
        "PyTorch could not take the GIL, so a thread held it. The files support that, more than a CUDA call that "
        "hangs.";
    lead.evidence = {held->source};
    lead.step =
        "If it hangs again, find that thread while it does: py-spy dump --native --pid PID marks it active+gil.";
  } else {
    lead.text =
        "A watchdog sticks on a CUDA call that hangs, or behind a thread that holds the GIL. These files favour CUDA: "
        "from 2.3 on PyTorch then prints \"Could not acquire GIL\" for the other, and no such line is here. A native "
        "stack that ends in libcuda would confirm it.";
    lead.evidence = {stuck.report->source};
  }
  return lead;
}

/// Where a rank's traceback shows it waiting. If the launcher had nobody left to stop, its peers had finished.
std::optional<FoundLead> lead_from_call_site(const Analysis& analysis) {
  const Job& job = analysis.job;
  const auto alarm = std::ranges::find_if(analysis.alarms.fatal_errors, [](const Alarm& one) {
    const auto& raised = one.report->as<Raised>();
    return one.rank && !raised.cause && !raised.site.empty() && !raised.call.empty();
  });
  if (alarm == analysis.alarms.fatal_errors.end() || analysis.alarms.comm_errors.empty()) {
    return std::nullopt;
  }
  const auto& raised = alarm->report->as<Raised>();
  const Rank rank = alarm->rank.value_or(0);
  FoundLead lead{.kind = Lead::Kind::call_site,
                 .text = fmt::format("Rank {} was in {}, at {}.", rank, raised.call.view(), name_site(raised)),
                 .ranks = {rank},
                 .evidence = {alarm->report->source}};
  const bool ended_alone = job.ranks[rank].exit && job.ranks[rank].exit->root_cause && job.nodes.size() <= 1 &&
                           job.size() == 1 + std::ranges::count_if(job.ranks, [](const RankRecord& other) {
                                           return !other.exit || other.exit->kind == Exit::Kind::clean;
                                         });
  const Report* peer = first_report<PeerError>(job.ranks[rank].reports);
  const Report* error = first_report<CommError>(job.ranks[rank].reports);
  const bool saw_it_close =
      (peer != nullptr && peer->as<PeerError>().closed) || (error != nullptr && error->as<CommError>().peer_closed);
  if (ended_alone && saw_it_close) {
    lead.text += " torchrun had no other worker to stop, so any peers on its node had already exited without an error.";
    lead.step = fmt::format("See whether only rank {} makes the call at {}. A collective there must run on every rank.",
                            rank, raised.own_site.empty() ? raised.site.view() : raised.own_site.view());
  }
  return lead;
}

}  // namespace

bool may_be_barrier(const Call& call) {
  return call.name == "barrier" || (call.name == "all_reduce" && call.input_elements == 1);
}

std::string raise_the_timeout(const Job& job) {
  return fmt::format("raise the timeout with {}", outermost_framework(job.frameworks).timeout);
}

std::vector<FoundLead> find_leads(const Analysis& analysis, const Diagnosis& diagnosis) {
  const Job& job = analysis.job;
  const Failure failure = diagnosis.failure;
  const Cause cause = diagnosis.cause;
  const auto is_one_of = [](auto word, std::initializer_list<decltype(word)> words) {
    return std::ranges::find(words, word) != words.end();
  };
  if (is_one_of(failure, {Failure::none, Failure::cancelled}) ||
      !is_one_of(cause, {Cause::unknown, Cause::host_stall, Cause::straggler, Cause::process_stall, Cause::gpu_stall,
                         Cause::killed, Cause::fabric})) {
    return {};
  }
  std::vector<FoundLead> leads;
  const auto add = [&](std::optional<FoundLead> lead) {
    if (lead) {
      leads.push_back(std::move(*lead));
    }
  };
  const Absence absence = find_absence(analysis, diagnosis);
  if (failure == Failure::heartbeat_stall && !analysis.alarms.stuck_watchdogs.empty()) {
    add(lead_from_stuck_watchdog(analysis));
  }
  if (is_one_of(failure, {Failure::watchdog_timeout, Failure::hang, Failure::init_timeout})) {
    const std::optional<FoundLead> first = lead_from_first_collective(job, absence);
    if (is_one_of(cause, {Cause::unknown, Cause::host_stall, Cause::straggler}) && !(first && absence.ranks.empty())) {
      add(lead_from_activity(analysis, absence));
      const bool has_step = !leads.empty() && !leads.back().step.empty();
      if (std::optional<FoundLead> barrier = lead_from_barrier(job, absence)) {
        barrier->step = has_step ? "" : barrier->step;
        add(std::move(barrier));
      }
    }
    add(first);
  }
  if (cause == Cause::unknown && !absence.is_proved) {
    add(lead_from_call_site(analysis));
  }
  for (FoundLead& odd : find_odd_lines(job, diagnosis)) {
    const Source& line = odd.evidence.front();
    if (std::ranges::none_of(leads, [&](const FoundLead& lead) {
          return !lead.evidence.empty() && lead.evidence[0].file == line.file && lead.evidence[0].line == line.line;
        })) {
      leads.push_back(std::move(odd));
    }
  }
  return leads;
}

}  // namespace culprit
