#include "assemble/merge/given_hosts.hpp"

#include <map>

#include "util/text.hpp"
#include "util/unanimous.hpp"

namespace culprit {
namespace {

/// False for a merged log, which is stored on one node but holds the lines of all.
bool is_of_one_host(const AttributedLog& log, const Job& job) {
  Unanimous<NodeId> node;
  for (const AttributedLine& line : log.lines) {
    if (!line.rank) {
      continue;
    }
    const RankRecord& rank = job.ranks[*line.rank];
    if (!rank.host.empty() && without_domain(rank.host) != without_domain(log.given_host)) {
      return false;
    }
    if (rank.node) {
      node.state(*rank.node);
    }
  }
  return !node.disputed();
}

}  // namespace

void apply_given_hosts(const AttemptLogs& logs, const std::vector<DumpFile>& dumps, Job& job) {
  std::map<Rank, Unanimous<std::string_view>> hosts;
  for (const DumpFile& dump : dumps) {
    if (!dump.given_host.empty()) {
      hosts[dump.rank].state(dump.given_host);
    }
  }
  for (const AttributedLog& log : logs) {
    if (log.given_host.empty() || !is_of_one_host(log, job)) {
      continue;
    }
    for (const AttributedLine& line : log.lines) {
      if (line.rank && is_workers(line)) {
        hosts[*line.rank].state(log.given_host);
      }
    }
  }
  for (const auto& [rank, host] : hosts) {
    if (rank < job.size() && job.ranks[rank].host.empty()) {
      job.ranks[rank].host = host.value().value_or("");
    }
  }
}

}  // namespace culprit
