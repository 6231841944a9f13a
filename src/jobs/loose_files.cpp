#include "jobs/loose_files.hpp"

#include <algorithm>

#include "jobs/writers.hpp"
#include "timeline/extent.hpp"
#include "timeline/zones.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

bool is_of_host(const FileFacts& facts, const std::string& host) {
  const std::size_t at = facts.name.find(host);
  // "node1" is not in "node12".
  return (at != std::string::npos && !is_digit(facts.name[at + host.size()])) ||
         std::ranges::any_of(facts.hosts, [&](const HostFacts& own) { return without_domain(own.name) == host; });
}

}  // namespace

LooseFiles::LooseFiles(std::vector<FileFacts> files) {
  for (FileFacts& facts : files) {
    if (facts.dump) {
      DumpSet& set = dump_sets_[facts.name.substr(0, facts.name.rfind(trailing_number(facts.name).value_or("")))];
      for (const Operation& operation : facts.dump->operations) {
        if (!operation.finished() && operation.seq && operation.created) {
          set.unfinished.emplace(*operation.seq, LogTime::from_utc(*operation.created));
        }
      }
      set.dumps.push_back(std::move(facts));
    } else if (!facts.hosts.empty() || !facts.placements.empty()) {
      host_files_.push_back(std::move(facts));
    }
  }
}

bool LooseFiles::DumpSet::is_pointed_to_by(const std::vector<FileFacts>& job) const {
  // One host wrote both times, though perhaps in two zones.
  constexpr Duration allowance = std::chrono::seconds(5);
  const auto is_dumped = [&](const Observation& observation) {
    const std::optional<LogTime> issued = issued_at(observation);
    const std::optional<std::int64_t> seq = issued ? observation.event.as<Timeout>().work.seq : std::nullopt;
    if (!issued || !seq) {
      return false;
    }
    const auto [begin, end] = unfinished.equal_range(*seq);
    return std::any_of(begin, end, [&](const auto& entry) {
      const Duration lead = *issued - entry.second;
      return std::chrono::abs(lead) < widest_zone && std::chrono::abs(without_zone(lead)) <= allowance;
    });
  };
  return std::ranges::any_of(job, [&](const FileFacts& facts) {
    return facts.log && std::ranges::any_of(facts.log->observations, is_dumped);
  });
}

void LooseFiles::add_to(std::vector<FileFacts>& job) const {
  const bool has_dumps = std::ranges::any_of(job, [](const FileFacts& facts) { return facts.dump.has_value(); });
  for (const auto& [prefix, set] : dump_sets_) {
    if (!has_dumps && set.is_pointed_to_by(job)) {
      append(job, set.dumps);
    }
  }
  if (host_files_.empty()) {
    return;
  }
  Writers writers;
  for (const FileFacts& facts : job) {
    writers.add(facts);
  }
  append(job, filtered(host_files_, [&](const FileFacts& facts) {
           return !facts.placements.empty() ||
                  std::ranges::any_of(writers.hosts, [&](const std::string& host) { return is_of_host(facts, host); });
         }));
}

}  // namespace culprit
