// During start-up, a rank could not reach the address that a peer had advertised.

#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"

namespace culprit {

Outcome<Finding> check_cannot_connect(const Analysis& analysis) {
  const Job& job = analysis.job;
  const auto alarm = std::ranges::find_if(analysis.alarms.setup_timeouts, [](const Alarm& one) {
    return !one.report->as<SetupTimeout>().unreachable.empty();
  });
  if (alarm == analysis.alarms.setup_timeouts.end()) {
    return Declined{"no rank failed to reach a peer's address as the job formed"};
  }
  const std::string& address = alarm->report->as<SetupTimeout>().unreachable;
  Finding finding{.basis = Basis::witness,
                  .cause = Cause::fabric,
                  .conclusive = true,
                  .indirect = true,
                  .evidence = {alarm->report->source}};
  finding.summary = fmt::format("{} could not connect to {}, the address that a peer gave",
                                alarm->rank ? who(job, {*alarm->rank}) : "a rank", address);
  finding.notes.emplace_back(address.starts_with("127.") || address == "::1"
                                 ? "That is the loopback address, which no other host can reach."
                                 : "A peer that had died would look the same.");
  return finding;
}

}  // namespace culprit
