// monitored_barrier, a kernel that gave up, or the store key that Gloo's set-up waited for names a rank that never
// came.

#include <algorithm>

#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "rules/culprit/group_numbering.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

/// monitored_barrier reports ranks within its group, not global ranks.
GroupNumbering find_barrier_numbering(const Job& job, const std::vector<const Report*>& barriers) {
  GroupNumbering numbering(job);
  job.for_each<CommError>([&](std::optional<Rank> rank, const Report& report) {
    if (const std::optional<GroupRank> position = report.as<CommError>().reached_barrier_as) {
      numbering.add(*position, rank);
    }
  });
  for (const Report* report : barriers) {
    for (const GroupRank absentee : report->as<Timeout>().absentees) {
      numbering.add(absentee);
    }
  }
  return numbering;
}

GroupNumbering find_kernel_numbering(const Job& job) {
  GroupNumbering numbering(job);
  job.for_each<KernelTimeout>([&](std::optional<Rank> rank, const Report& report) {
    const auto& wait = report.as<KernelTimeout>();
    if (wait.self) {
      numbering.add(*wait.self, rank);
      numbering.add(wait.awaited.value_or(*wait.self));
    }
  });
  return numbering;
}

}  // namespace

Outcome<Finding> check_named_by_peer(const Analysis& analysis) {
  const Job& job = analysis.job;
  Finding finding{.basis = Basis::witness};
  std::string_view place;
  const auto accuse = [&](Rank rank, const Report& report, std::string_view where) {
    // Only a rank's own timeout line clears it. In unlabelled logs, exiting with the others can look like waiting.
    const bool waited = rank >= job.size() || std::ranges::any_of(job.ranks[rank].reports, [](const Report& own) {
                          return is_any<Timeout, SetupTimeout>(own.event);
                        });
    if (!waited) {
      finding.culprits.push_back(rank);
      finding.evidence.assign(1, report.source);
      place = where;
    }
  };
  job.for_each<SetupTimeout>([&](std::optional<Rank>, const Report& report) {
    if (const std::optional<Rank> awaited = report.as<SetupTimeout>().awaited) {
      accuse(*awaited, report, "init_process_group");
    }
  });
  std::vector<const Report*> barriers;
  job.for_each<Timeout>([&](std::optional<Rank>, const Report& report) {
    if (!report.as<Timeout>().absentees.empty()) {
      barriers.push_back(&report);
    }
  });
  const GroupNumbering numbering = find_barrier_numbering(job, barriers);
  for (const Report* report : barriers) {
    for (const GroupRank absentee : report->as<Timeout>().absentees) {
      if (numbering.is_likely_global(absentee)) {
        accuse(index_of(absentee), *report, "monitored_barrier");
        finding.indirect = finding.indirect || !numbering.is_proved_global(absentee);
      }
    }
  }
  const GroupNumbering in_kernels = find_kernel_numbering(job);
  job.for_each<KernelTimeout>([&](std::optional<Rank>, const Report& report) {
    const auto& wait = report.as<KernelTimeout>();
    if (analysis.alarms.timer_fired && wait.awaited && in_kernels.is_likely_global(*wait.awaited)) {
      accuse(index_of(*wait.awaited), report, "an exchange between the GPUs");
      finding.indirect = true;
    }
  });
  sort_unique(finding.culprits);
  if (finding.culprits.empty()) {
    return Declined{"no barrier or set-up names a rank that never came"};
  }
  finding.summary = fmt::format("{} never reached {}, where the others waited", who(job, finding.culprits), place);
  return finding;
}

}  // namespace culprit
