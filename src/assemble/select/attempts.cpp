#include "assemble/select/attempts.hpp"

#include <map>
#include <set>
#include <utility>

#include "assemble/select/restarts.hpp"
#include "timeline/extent.hpp"
#include "util/format.hpp"
#include "util/parallel.hpp"

namespace culprit {
namespace {

/// Splits by time a file that does not show the restarts itself. A line without a time stays with the line before it.
std::vector<std::size_t> attempts_by_time(const AttributedLog& log, const std::vector<Cut>& cuts, std::size_t last) {
  std::vector<std::size_t> attempts;
  const auto attempt_at = [&](LogTime time) {
    const auto before =
        std::ranges::count_if(cuts, [&](const Cut& cut) { return !cut.time || is_later(time, cut.time); });
    return last - (cuts.size() - static_cast<std::size_t>(before));
  };
  const auto first_dated =
      std::ranges::find_if(log.lines, [](const AttributedLine& line) { return line.observation->time.has_value(); });
  std::size_t attempt = first_dated == log.lines.end() ? last : attempt_at(*first_dated->observation->time);
  for (const AttributedLine& line : log.lines) {
    if (line.observation->time) {
      attempt = std::max(attempt, attempt_at(*line.observation->time));
    }
    attempts.push_back(attempt);
  }
  return attempts;
}

std::vector<std::size_t> attempts_by_place(const AttributedLog& log, const std::vector<Cut>& cuts, std::size_t last) {
  std::vector<std::size_t> attempts;
  std::size_t passed = 0;
  for (std::size_t index = 0; index < log.lines.size(); ++index) {
    attempts.push_back(last - (cuts.size() - passed));
    passed += passed < cuts.size() && cuts[passed].index == index ? 1 : 0;
  }
  return attempts;
}

}  // namespace

std::vector<AttemptLogs> split_attempts(AttemptLogs logs, unsigned threads) {
  std::vector<std::vector<Cut>> own_cuts(logs.size());
  parallel_batches(logs.size(), threads, [&](std::size_t i) {
    own_cuts[i] = logs[i].hints.attempt ? std::vector<Cut>() : find_restarts(logs[i]);
  });
  std::vector<Cut> reference;
  std::size_t last = 0;
  bool reference_is_launchers = false;
  for (std::size_t i = 0; i < logs.size(); ++i) {
    const AttributedLog& log = logs[i];
    const bool is_launchers = !own_cuts[i].empty() && log.has_kind(is_from_launcher);
    if (std::pair(is_launchers, own_cuts[i].size()) > std::pair(reference_is_launchers, reference.size())) {
      reference = own_cuts[i];
      reference_is_launchers = is_launchers;
    }
    last = std::max(last, static_cast<std::size_t>(log.hints.attempt.value_or(0)));
  }
  last = std::max(last, reference.size());
  std::vector<AttemptLogs> attempts(last + 1);
  if (last == 0) {
    attempts.front() = std::move(logs);
    return attempts;
  }
  for (std::size_t i = 0; i < logs.size(); ++i) {
    AttributedLog& log = logs[i];
    if (log.hints.attempt) {
      attempts[*log.hints.attempt].push_back(std::move(log));
      continue;
    }
    const std::vector<std::size_t> places = own_cuts[i].size() == reference.size()
                                                ? attempts_by_place(log, own_cuts[i], last)
                                                : attempts_by_time(log, reference, last);
    const std::vector<AttributedLine> lines = std::exchange(log.lines, {});
    for (std::size_t attempt = last - reference.size(); attempt <= last; ++attempt) {
      attempts[attempt].push_back(log);
    }
    for (std::size_t index = 0; index < lines.size(); ++index) {
      attempts[places[index]].back().lines.push_back(lines[index]);
    }
    for (std::size_t attempt = last - reference.size(); attempt <= last; ++attempt) {
      measure_extent(attempts[attempt].back());
    }
  }
  std::erase_if(attempts, [](const AttemptLogs& attempt) { return attempt.empty(); });
  return attempts;
}

}  // namespace culprit
