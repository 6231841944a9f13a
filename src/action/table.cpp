#include "action/table.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "model/event.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

constexpr auto rows = std::to_array<ActionRow>({
    {Cause::gpu_fault, FaultSource::hardware, Action::drain_host, Retry::yes, HostFate::drain},
    {Cause::gpu_fault, FaultSource::code, Action::fix_job, Retry::no, HostFate::keep},
    {Cause::gpu_fault, FaultSource::any, Action::restart, Retry::unknown, HostFate::exclude},
    {Cause::fabric, FaultSource::hardware, Action::drain_host, Retry::yes, HostFate::drain},
    {Cause::fabric, FaultSource::any, Action::check_fabric, Retry::unknown, HostFate::exclude},
    {Cause::gpu_stall, FaultSource::any, Action::restart, Retry::yes, HostFate::exclude},
    {Cause::process_stall, FaultSource::any, Action::restart, Retry::yes, HostFate::exclude},
    {Cause::killed, FaultSource::code, Action::restart, Retry::unknown, HostFate::keep},
    {Cause::killed, FaultSource::any, Action::restart, Retry::yes, HostFate::exclude},
    {Cause::straggler, FaultSource::code, Action::fix_job, Retry::no, HostFate::keep},
    {Cause::straggler, FaultSource::any, Action::restart, Retry::unknown, HostFate::exclude},
    {Cause::host_stall, FaultSource::host, Action::restart, Retry::yes, HostFate::exclude},
    {Cause::host_stall, FaultSource::any, Action::restart, Retry::unknown, HostFate::keep},
    {Cause::exception, FaultSource::transient, Action::restart, Retry::unknown, HostFate::exclude},
    {Cause::exception, FaultSource::any, Action::fix_job, Retry::no, HostFate::keep},
    {Cause::out_of_memory, FaultSource::any, Action::fix_job, Retry::no, HostFate::keep},
    {Cause::early_exit, FaultSource::any, Action::fix_job, Retry::no, HostFate::keep},
    {Cause::collective_mismatch, FaultSource::any, Action::fix_job, Retry::no, HostFate::keep},
    {Cause::deadlock, FaultSource::any, Action::fix_job, Retry::no, HostFate::keep},
    {Cause::unknown, FaultSource::any, Action::collect_more, Retry::unknown, HostFate::keep},
});

const ActionRow& row_for(const Situation& situation) {
  const auto* const row = std::ranges::find_if(rows, [&](const ActionRow& candidate) {
    return candidate.cause == situation.cause &&
           (candidate.fault_source == FaultSource::any || candidate.fault_source == situation.fault_source);
  });
  // Low confidence means collecting more, but a code or fabric fault needs fixing even if no rank can be named.
  const bool is_sure = row != rows.end() && (situation.confidence != Confidence::low ||
                                             row->action == Action::fix_job || row->action == Action::check_fabric);
  return is_sure ? *row : rows.back();
}

std::size_t count_machines(const std::vector<HostOrder>& hosts) {
  std::set<std::string_view> names;
  for (const HostOrder& host : hosts) {
    names.insert(host.node.empty() ? host.host : host.node);
  }
  return names.size();
}

}  // namespace

std::span<const ActionRow> action_table() { return rows; }

bool are_many(const std::vector<HostOrder>& bad_hosts, std::size_t host_count) {
  const std::size_t count = count_machines(bad_hosts);
  return count > 2 || (count == 2 && host_count < 4);
}

Plan decide(const Situation& situation) {
  Plan plan;
  std::set<std::string> listed = {""};
  const auto add = [&](const std::vector<HostOrder>& hosts, std::vector<HostOrder>& to) {
    std::ranges::copy_if(hosts, std::back_inserter(to),
                         [&](const HostOrder& host) { return listed.insert(host.node).second; });
  };
  if (situation.failure == Failure::none) {
    plan = {situation.may_hide_failure ? Action::collect_more : Action::none, Retry::no};
  } else if (situation.failure == Failure::cancelled) {
    plan = situation.fault_source == FaultSource::transient ? Plan{Action::restart, Retry::yes}
                                                            : Plan{Action::none, Retry::unknown};
  } else {
    const ActionRow& row = row_for(situation);
    plan = {row.action, row.retry};
    if (row.hosts != HostFate::keep && are_many(situation.blamed, situation.host_count)) {
      return {situation.cause == Cause::fabric ? Action::check_fabric : Action::collect_more, Retry::unknown};
    }
    if (row.hosts != HostFate::keep) {
      add(situation.blamed, row.hosts == HostFate::drain ? plan.drain : plan.exclude);
    }
    if (plan.action == Action::drain_host && plan.drain.empty()) {
      plan = {Action::collect_more, Retry::unknown};
    }
  }
  if (!are_many(situation.leads, situation.host_count)) {
    add(situation.leads, plan.exclude);
  }
  // The culprit had nowhere else to run, so its host is not singled out.
  if (situation.is_on_one_host) {
    plan.exclude.clear();
  }
  return plan;
}

}  // namespace culprit
