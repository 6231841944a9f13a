#include "assemble/identify/claims.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "util/text.hpp"

namespace culprit {
namespace {

/// Keeps the numbers that form a consecutive run like a job's ranks: from 0, or a later node's, such as 8 to 15.
std::set<Rank> in_runs(const std::set<Rank>& numbers) {
  std::set<Rank> credible;
  for (auto start = numbers.begin(); start != numbers.end();) {
    const auto last = std::adjacent_find(start, numbers.end(), [](Rank a, Rank b) { return b != a + 1; });
    const auto end = last == numbers.end() ? last : std::next(last);
    const auto length = static_cast<int>(std::distance(start, end));
    // One rank that says nothing splits a run in two.
    const bool continues = !credible.empty() && *start == *credible.rbegin() + 2;
    if (continues || (length > 1 && *start % length == 0) || *start == 0) {
      credible.insert(start, end);
    }
    start = end;
  }
  return credible;
}

/// Whether "rank 2 of 4" is confirmed as the process's own rank by the rest of the line or by the file's name.
bool is_borne_out(const Identity& banner, const AttributedLog& log, const AttributedLine& line) {
  return banner.pid || std::ranges::any_of(banner.host, is_digit) || banner.rank == line.origin->rank ||
         banner.rank == line.origin->task || banner.rank == log.hints.rank || banner.rank == line.claim;
}

/// The numbers in the application's free text that form runs, and so are likely to be ranks.
struct CredibleNumbers {
  std::set<Rank> assigned;                               ///< Such as "rank=3".
  std::map<std::optional<int>, std::set<Rank>> banners;  ///< By the world size that they state.
};

CredibleNumbers find_credible_numbers(AttemptLogs& logs) {
  CredibleNumbers numbers;
  for_each_worker_line(logs, [&](const AttributedLog&, const AttributedLine& line) {
    if (line.origin->claimed && line.origin->claim_in_prose) {
      numbers.assigned.insert(*line.origin->claimed);
    }
    if (const auto* banner = line.get<Identity>(); banner != nullptr && banner->in_prose && banner->rank) {
      numbers.banners[banner->world_size].insert(*banner->rank);
    }
  });
  numbers.assigned = in_runs(numbers.assigned);
  for (auto& [size, ranks] : numbers.banners) {
    if (ranks.size() <= 2) {
      ranks = in_runs(ranks);
    }
  }
  return numbers;
}

/// Whether the line has a number in free text that only other lines can confirm.
bool needs_neighbours(const AttributedLog& log, const AttributedLine& line) {
  const auto* banner = line.get<Identity>();
  return (line.origin->claimed && line.origin->claim_in_prose && line.origin->claimed != log.hints.rank) ||
         (banner != nullptr && banner->rank && banner->in_prose && !is_borne_out(*banner, log, line));
}

bool has_banner(const std::map<std::optional<int>, std::set<Rank>>& banners, std::optional<int> world_size, Rank rank) {
  const auto ranks = banners.find(world_size);
  return ranks != banners.end() && ranks->second.contains(rank);
}

void weigh_claim(const AttributedLog& log, const CredibleNumbers& credible, AttributedLine& line) {
  const std::optional<Rank> claimed = line.origin->claimed;
  if (claimed && (!line.origin->claim_in_prose || claimed == log.hints.rank || credible.assigned.contains(*claimed))) {
    line.claim = claimed;
  }
  const auto* identity = line.get<Identity>();
  if (identity != nullptr && identity->rank) {
    line.is_credible = !identity->in_prose || is_borne_out(*identity, log, line) ||
                       has_banner(credible.banners, identity->world_size, *identity->rank);
    line.claim = line.is_credible ? identity->rank : line.claim;
  }
}

}  // namespace

void weigh_claims(AttemptLogs& logs, unsigned threads) {
  // The other lines are weighed first, because most jobs then need no search for neighbours.
  const CredibleNumbers none;
  const auto weigh_plain_claims = [&](AttributedLog& log) {
    std::vector<AttributedLine*> unconfirmed;
    for (AttributedLine& line : log.lines) {
      if (is_workers(line) && needs_neighbours(log, line)) {
        unconfirmed.push_back(&line);
      } else if (is_workers(line)) {
        weigh_claim(log, none, line);
      }
    }
    return unconfirmed;
  };
  const std::vector<std::vector<AttributedLine*>> unconfirmed = parallel_transformed(logs, threads, weigh_plain_claims);
  if (std::ranges::all_of(unconfirmed, &std::vector<AttributedLine*>::empty)) {
    return;
  }
  const CredibleNumbers credible = find_credible_numbers(logs);
  for (std::size_t index = 0; index < logs.size(); ++index) {
    for (AttributedLine* const line : unconfirmed[index]) {
      weigh_claim(logs[index], credible, *line);
    }
  }
}

std::optional<int> stated_size(const AttributedLine& line) {
  const auto* identity = line.get<Identity>();
  const bool is_firm = identity != nullptr && (!identity->in_prose || identity->rank);
  return is_firm ? identity->world_size : std::nullopt;
}

}  // namespace culprit
