// monitored_barrier, or the store key that Gloo's set-up waited for, names a rank that never came.
#include <fmt/core.h>

#include <algorithm>

#include "rules/rules.hpp"
#include "rules/wording.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

/// The barrier counts within its group. Those who reached it show whether that is the same as the global rank.
bool barrier_ranks_are_global(const Job& job) {
  bool confirmed = job.world_size_stated && job.size() == 2;
  bool belied = false;
  job.for_each<CommError>([&](std::optional<Rank> rank, const Report& report) {
    if (const std::optional<GroupRank> position = report.as<CommError>().reached_barrier_as; position && rank) {
      (index_of(*position) == *rank ? confirmed : belied) = true;
    }
  });
  return confirmed && !belied;
}

}  // namespace

std::optional<Finding> check_named_by_peer(const Analysis& analysis) {
  const Job& job = analysis.job;
  Finding finding{.basis = Basis::witness};
  std::string_view place;
  const auto accuse = [&](Rank rank, const Report& report, std::string_view where) {
    // Where the lines have no labels, a rank that exited with the others may only seem to have waited.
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
  if (barrier_ranks_are_global(job)) {
    job.for_each<Timeout>([&](std::optional<Rank>, const Report& report) {
      for (const GroupRank absentee : report.as<Timeout>().absentees) {
        accuse(index_of(absentee), report, "monitored_barrier");
      }
    });
  }
  if (finding.culprits.empty()) {
    return std::nullopt;
  }
  finding.summary = fmt::format("{} never reached {}, where the others waited", who(job, finding.culprits), place);
  return finding;
}

}  // namespace culprit
