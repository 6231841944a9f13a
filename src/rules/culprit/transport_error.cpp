// The communication library reported an error before anything timed out.

#include <algorithm>
#include <set>

#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

/// A peer's address identifies a host but not a rank, because its port is ephemeral.
std::string host_at(const Job& job, const std::string& address) {
  const auto known = std::ranges::find(job.host_of_address, address, &std::pair<std::string, std::string>::first);
  return known != job.host_of_address.end() ? known->second : address;
}

/// The one host that reports its own port down is where the link broke.
bool blame_port(const Job& job, Finding& finding) {
  std::set<std::string> hosts;
  const Report* first = nullptr;
  job.for_each<PortDown>([&](std::optional<Rank> rank, const Report& report) {
    hosts.insert(rank ? job.ranks[*rank].host : "");
    first = first != nullptr ? first : &report;
  });
  if (hosts.size() != 1 || hosts.begin()->empty()) {
    return false;
  }
  const std::optional<Rank> rank = only_rank_on(job, *hosts.begin());
  if (rank) {
    finding.culprits = {*rank};
  } else {
    finding.hosts = {*hosts.begin()};
  }
  finding.cause = Cause::fabric;
  finding.summary = fmt::format("the InfiniBand port of {} went down", rank ? who(job, {*rank}) : *hosts.begin());
  finding.evidence.push_back(first->source);
  return true;
}

}  // namespace

Outcome<Finding> check_transport_error(const Analysis& analysis) {
  const Job& job = analysis.job;
  if (!analysis.alarms.comm_error_first || job.find<CallMismatch>() != nullptr) {
    return Declined{"no error of the communication library came first"};
  }
  const Alarm& first = analysis.alarms.comm_errors.front();
  Finding finding{.basis = Basis::witness, .conclusive = true, .evidence = {first.report->source}};
  if (blame_port(job, finding)) {
    return finding;
  }
  const std::string reporter = first.rank ? who(job, {*first.rank}) : "a rank";
  const Report* peer_error = job.find<PeerError>();
  const Report* error = job.find<CommError>();
  finding.cause = Cause::unknown;
  finding.indirect = true;
  if (peer_error == nullptr && (error == nullptr || !error->as<CommError>().remote)) {
    finding.conclusive = false;
    finding.basis = Basis::none;
    finding.suspects = first.rank ? std::vector{*first.rank} : std::vector<Rank>();
    finding.summary = fmt::format("NCCL returned an error on {}, and the logs do not say why", reporter);
    return finding;
  }
  std::string peer;
  if (peer_error != nullptr) {
    peer = host_at(job, peer_error->as<PeerError>().address);
    finding.evidence.push_back(peer_error->source);
  }
  const std::string to_peer = peer.empty() ? "a peer" : peer;
  // A peer that died gives the same error as a broken link.
  const std::vector<Rank> unaccounted = filtered(analysis.graph.ends, [&](Rank rank) {
    const RankRecord& record = job.ranks[rank];
    return !record.dump && !record.exit && first_report<DumpSignal>(record.reports) == nullptr;
  });
  const bool peer_closed = peer_error != nullptr ? peer_error->as<PeerError>().closed && ranks_on(job, peer).empty()
                                                 : error->as<CommError>().peer_closed;
  if (unaccounted.empty() && !peer_closed) {
    finding.cause = Cause::fabric;
    finding.summary = fmt::format("the network failed between {} and {}; no rank had died", reporter, to_peer);
  } else {
    finding.conclusive = false;
    finding.suspects = unaccounted;
    finding.summary = fmt::format(
        "{} lost its connection to {}; cannot tell whether the network failed or the peer died", reporter, to_peer);
  }
  return finding;
}

}  // namespace culprit
