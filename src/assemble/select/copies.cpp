#include "assemble/select/copies.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "assemble/select/copied_folders.hpp"
#include "util/parallel.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

bool says_something(const Observation& observation) { return !is_any<Seen, Progress, Launched>(observation.event); }

/// Equal for two lines only if they are copies. Two ranks can print the same text, so the origin is part of it.
auto identity_of(const Log& log, const Observation& observation) {
  return std::tie(observation.text, observation.time, log.origins[observation.origin]);
}

void drop_second_half(FileFacts& facts) {
  const Log& log = *facts.log;
  std::vector<const Observation*> lines;
  for (const Observation& observation : log.observations) {
    if (is_worker_error(observation.event) || is_any<WorkerSignalled, WorkerExit>(observation.event)) {
      lines.push_back(&observation);
    }
  }
  const std::size_t half = lines.size() / 2;
  if (half < 2 || lines.size() % 2 != 0) {
    return;
  }
  const std::uint64_t length = lines[half]->line - lines[0]->line;
  for (std::size_t i = 0; i < half; ++i) {
    if (lines[half + i]->line - lines[i]->line != length ||
        identity_of(log, *lines[i]) != identity_of(log, *lines[half + i])) {
      return;
    }
  }
  // The copy begins somewhere between the two halves' errors; a whole file is `length` lines long.
  const std::uint64_t end = std::max(length, lines[half - 1]->line);
  keep_observations(facts, [&](std::size_t index) { return log.observations[index].line <= end; });
}

/// Two ranks or nodes may write identical logs, so a log that names no rank is a copy only if its file name matches.
std::size_t hash_of(const FileFacts& facts) {
  const Log& log = *facts.log;
  std::size_t hash = 0;
  for (const Observation& observation : log.observations) {
    if (says_something(observation)) {
      const Origin& origin = log.origins[observation.origin];
      const auto* exit = observation.event.get<WorkerExit>();
      const std::size_t rank = origin.rank.value_or(exit != nullptr ? exit->rank.value_or(-1) : -1);
      // The stack snapshots of a hung job differ only in their file names, which give the time.
      const auto* stack = observation.event.get<Stack>();
      hash ^= stack != nullptr && stack->periodic_at ? stack->periodic_at->to_stored() : 0;
      hash = (hash * 1'000'003) ^ observation.text.hash() ^ (rank * 0x9E3779B97F4A7C15ULL) ^
             (observation.time ? observation.time->seconds_into_year() + 1 : 0);
    }
  }
  if (names_a_rank(log)) {
    return hash;
  }
  for (const Observation& observation : log.observations) {
    hash = (hash * 1'000'003) ^ observation.text.hash() ^ observation.line;
  }
  const std::string_view name = base_name(facts.name);
  // A number in a folder's name may be all that tells two of them apart.
  std::string numbers;
  std::ranges::copy_if(facts.name, std::back_inserter(numbers), is_digit);
  return hash ^ std::hash<std::string>()(std::string(name) + numbers + facts.host);
}

}  // namespace

void drop_copies(std::vector<FileFacts>& files, unsigned threads) {
  drop_copied_folders(files);
  // Of two copies, keep the original: it has the shorter name, and the hints in its path.
  std::vector<FileFacts*> logs;
  for (FileFacts& facts : files) {
    if (facts.log) {
      logs.push_back(&facts);
    }
  }
  std::ranges::stable_sort(logs, {}, [](const FileFacts* facts) {
    return std::pair(!contains(facts->name, "attempt_"), facts->name.size());
  });
  std::vector<std::size_t> hashes(logs.size());
  parallel_batches(logs.size(), threads, [&](std::size_t index) {
    drop_second_half(*logs[index]);
    hashes[index] = hash_of(*logs[index]);
  });
  std::set<std::size_t> seen;
  for (std::size_t index = 0; index < logs.size(); ++index) {
    // A worker that fails the same way in each attempt writes an identical file in each attempt's folder.
    if (!seen.insert(hashes[index]).second && !contains(logs[index]->name, "attempt_")) {
      logs[index]->log.reset();
    }
  }
}

}  // namespace culprit
