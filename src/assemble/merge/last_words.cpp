#include "assemble/merge/last_words.hpp"

#include <map>

#include "util/unanimous.hpp"

namespace culprit {
namespace {

constexpr std::size_t most_lines = 3;

std::map<Rank, std::vector<Source>> find_last_words(const AttributedLog& log) {
  std::map<const Origin*, Unanimous<Rank>> ranks;
  std::uint64_t first = log.lines.front().observation->line;
  std::uint64_t last = first;
  for (const AttributedLine& line : log.lines) {
    first = std::min(first, line.observation->line);
    last = std::max(last, line.observation->line);
    if (line.rank && is_any<Seen, Progress, Identity>(line.kind())) {
      ranks[line.origin].state(*line.rank);
    }
  }
  const bool is_only_attempt = log.lines.size() == log.content->observations.size();
  std::map<Rank, std::vector<Source>> words;
  for (const LastLine& line : log.content->last_lines) {
    const Origin* origin = &log.content->origins[line.origin];
    const std::optional<Rank> rank = *origin == Origin{} ? log.owner : ranks[origin].value();
    if (rank && (is_only_attempt || line.line >= first) && line.line <= last) {
      words[*rank].push_back({.file = log.file, .line = line.line, .text = line.text, .rank = rank});
    }
  }
  return words;
}

}  // namespace

void record_last_words(const AttemptLogs& logs, Job& job) {
  for (const AttributedLog& log : logs) {
    if (log.lines.empty() || log.content->last_lines.empty() || log.name.ends_with(".json")) {
      continue;
    }
    for (auto& [rank, lines] : find_last_words(log)) {
      std::ranges::sort(lines, {}, &Source::line);
      lines.erase(lines.begin(), lines.end() - static_cast<std::ptrdiff_t>(std::min(lines.size(), most_lines)));
      // With --tee a rank's lines are in two files.
      if (rank < job.size() && lines.size() > job.ranks[rank].last_words.size()) {
        job.ranks[rank].last_words = std::move(lines);
      }
    }
  }
}

}  // namespace culprit
