// A launcher, a driver process or a server's front end failed, or the job's rendezvous store went away.

#include "model/endings.hpp"
#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"

namespace culprit {
namespace {

/// A report that the store was lost, preferably one that names the store's host.
const Report* find_lost_store(const Job& job) {
  const Report* lost = nullptr;
  job.for_each<StoreLost>([&](std::optional<Rank>, const Report& report) {
    lost = lost == nullptr || lost->as<StoreLost>().host.empty() ? &report : lost;
  });
  return lost;
}

}  // namespace

Outcome<Finding> check_launcher_error(const Analysis& analysis) {
  const Job& job = analysis.job;
  const Report* report = find_launcher_error(job);
  if (report == nullptr && !outlived_its_store(job)) {
    return Declined{"no launcher failed, and the store did not go away"};
  }
  if (!analysis.alarms.timeouts.empty() || !analysis.alarms.setup_timeouts.empty() || !analysis.own_failures.empty()) {
    return Declined{"the ranks' own lines tell more"};
  }
  Finding finding{.basis = Basis::none, .cause = Cause::unknown};
  const Raised* error = report != nullptr ? &report->as<LauncherError>().error : nullptr;
  if (error != nullptr) {
    finding.evidence.push_back(report->source);
    finding.error = error;
  }
  if (error != nullptr && error->cause) {
    finding.basis = Basis::own_failure;
    finding.cause = error->cause;
    finding.conclusive = true;
    finding.summary = "the launcher itself failed, and no rank did: " + clip(error->text, 160);
  } else if (const Report* lost = find_lost_store(job)) {
    const std::string& host = lost->as<StoreLost>().host;
    finding.evidence.push_back(lost->source);
    finding.suspects = ranks_on(job, host);
    finding.summary =
        fmt::format("the store on {} went away, so that node or its launcher ended; these files do not say why",
                    host.empty() ? "the first node" : host);
  } else if (error != nullptr) {
    finding.summary =
        "cannot tell which rank failed; the process that watches over them reports " + clip(error->text, 160);
  }
  return finding;
}

}  // namespace culprit
