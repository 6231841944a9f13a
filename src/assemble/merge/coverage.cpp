#include "assemble/merge/coverage.hpp"

#include <set>

#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

/// Which files hold the workers' standard error, judged by where the known errors appeared.
class ErrorFiles {
 public:
  explicit ErrorFiles(const AttemptLogs& logs) {
    for (const AttributedLog& log : logs) {
      if (log.has_worker_error()) {
        kinds_.insert(log.hints.kind);
        consoles_ = consoles_ || log.has_kind(is_from_launcher);
      }
    }
  }

  bool includes(const AttributedLog& log) const {
    const std::string& kind = log.hints.kind;
    if (!log.is_whole || kind.ends_with(".json")) {
      return false;
    }
    if (kinds_.contains(kind) || (log.owner && contains_any(kind, {"stderr", ".err"}))) {
      return true;
    }
    if (!kinds_.empty()) {
      return consoles_ && log.has_kind(is_from_launcher);
    }
    // No worker printed an error. A launcher writes to standard error, so workers that share its file do too.
    const auto is_workers = [](const Event& event) { return !is_from_launcher(event) && !is_any<Seen>(event); };
    const bool workers_speak = log.any(is_workers) || std::ranges::any_of(log.lines, [](const AttributedLine& line) {
                                 return line.rank.has_value();
                               });
    return log.owner ? !contains(kind, "stdout") : workers_speak;
  }

 private:
  std::set<std::string_view> kinds_;
  bool consoles_ = false;
};

/// With --local-ranks-filter the console shows some workers only, and the silence of the rest means nothing.
bool hides_workers(const AttributedLog& log, const Node& node) {
  if (!log.labels_in_file.local_rank && !log.has_kind(is_any<LauncherPresent>)) {
    return false;
  }
  std::set<LocalRank> labels;
  for (const AttributedLine& line : log.lines) {
    if (line.local) {
      labels.insert(*line.local);
    }
    if (const auto* command = line.get<LauncherPresent>(); command != nullptr && command->hides_workers) {
      return true;
    }
  }
  return !labels.empty() && 2 * labels.size() <= node.ranks.size() && node.ranks.size() > 2;
}

/// A shared log that opens on an error was cut from a longer one, and what came before is lost.
bool begins_mid_run(const AttributedLog& log) {
  constexpr std::uint64_t first_lines = 4;
  for (const AttributedLine& line : log.lines) {
    if (!is_any<Seen>(line.kind())) {
      return is_alarm(line.kind()) && line.observation->line <= first_lines;
    }
  }
  return false;
}

void mark_shared_file(const AttributedLog& log, const std::vector<NodeId>& nodes, Job& job) {
  std::vector<Rank> speakers;
  for (const AttributedLine& line : log.lines) {
    if (line.rank) {
      speakers.push_back(*line.rank);
      job.ranks[*line.rank].has_error_log = true;
    }
  }
  if (!nodes.empty()) {
    if (!hides_workers(log, job.nodes[nodes.front()])) {
      for (const NodeId node : nodes) {
        for (const Rank rank : job.nodes[node].ranks) {
          job.ranks[rank].has_error_log = true;
        }
      }
    }
    return;
  }
  sort_unique(speakers);
  // No launcher says which ranks use this file. Assume those between the ranks seen, plus a lone one at either end.
  if (speakers.size() >= 2) {
    const Rank first = speakers.front() == 1 ? 0 : speakers.front();
    const Rank last = speakers.back() == job.size() - 2 ? job.size() - 1 : speakers.back();
    for (Rank rank = first; rank <= last && 2 * std::ssize(speakers) > last - first; ++rank) {
      job.ranks[rank].has_error_log = true;
    }
  }
}

}  // namespace

void mark_error_logs(const AttemptLogs& logs, const NodesInLogs& nodes_in_logs, Job& job) {
  const ErrorFiles error_files(logs);
  for (std::size_t index = 0; index < logs.size(); ++index) {
    const AttributedLog& log = logs[index];
    if (!error_files.includes(log)) {
      continue;
    }
    if (log.owner) {
      job.ranks[*log.owner].has_error_log = true;
      job.ranks[*log.owner].has_own_log = true;
    } else {
      mark_shared_file(log, nodes_in_logs[index], job);
      if (begins_mid_run(log)) {
        job.begun_mid_run.push_back(log.file);
      }
    }
  }
}

}  // namespace culprit
