#include "assemble/merge/nodes.hpp"

#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

// Keeps a corrupt line from inflating the size of the job.
constexpr int largest_node = 1024;

class NodeBuilder {
 public:
  NodeBuilder(const AttemptLogs& logs, const Attribution& attribution, Job& job, unsigned threads)
      : logs_(logs),
        threads_(threads),
        given_size_(attribution.ranks_per_node),
        job_(job),
        launchers_(find_launchers(logs, attribution, job.size(), threads)),
        in_logs_(logs.size()) {}

  NodesInLogs build() && {
    measure_nodes();
    for (const auto& [first, workers] : workers_) {
      add_node(first, size_of(first, workers));
    }
    for (const Launcher& launcher : launchers_) {
      apply(launcher);
    }
    parallel_each(endings_, threads_, [&](const std::pair<const Launcher*, NodeId>& ending) {
      record_exits(*ending.first, job_.nodes[ending.second], job_);
    });
    find_stopped_logs();
    spread_hosts();
    for (std::vector<NodeId>& nodes : in_logs_) {
      sort_unique(nodes);
    }
    for (const AttributedLog& log : logs_) {
      job_.layout_unclear = job_.layout_unclear || (log.labels_in_file.local_rank &&
                                                    std::ranges::any_of(log.lines, [](const AttributedLine& line) {
                                                      return line.local && !line.rank && line.is_worker_error();
                                                    }));
    }
    return std::move(in_logs_);
  }

 private:
  void measure_nodes() {
    const auto at_least = [&](Rank first, int workers) { workers_[first] = std::max(workers_[first], workers); };
    for (const Launcher& launcher : launchers_) {
      if (launcher.first_rank) {
        at_least(*launcher.first_rank, launcher.workers);
      }
    }
    for (const AttributedLog& log : logs_) {
      if (!log.labels_in_file.local_rank) {
        continue;
      }
      if (log.owner && log.hints.local) {
        at_least(*log.owner - index_of(*log.hints.local), index_of(*log.hints.local) + 1);
      }
      for (const AttributedLine& line : log.lines) {
        if (line.rank && line.local && *line.rank >= index_of(*line.local)) {
          at_least(*line.rank - index_of(*line.local), index_of(*line.local) + 1);
        }
      }
    }
    // Nodes are nearly always alike, and then their size divides the world and each node's first rank.
    int multiple = job_.world_size_stated ? job_.size() : 0;
    for (const auto& [first, workers] : workers_) {
      multiple = std::gcd(multiple, first);
      usual_size_ = std::max(usual_size_, workers);
    }
    // A launcher does not list a worker that left early, so its node can be one larger than it shows.
    if (multiple == 0 && workers_.size() == 1) {
      multiple = usual_size_ + (job_.size() == usual_size_ + 1 && is_quiet_worker(usual_size_) ? 1 : 0);
    }
    usual_size_ += usual_size_ > 0 && multiple % usual_size_ != 0 && multiple % (usual_size_ + 1) == 0 ? 1 : 0;
    are_alike_ = given_size_ || (usual_size_ > 0 && multiple % usual_size_ == 0);
    usual_size_ = given_size_.value_or(usual_size_);
  }

  /// Whether the rank logged something, but no alarm. A rank that only its peers mention ran on another node.
  bool is_quiet_worker(Rank rank) const {
    const bool was_heard_from = std::ranges::any_of(logs_, [&](const AttributedLog& log) {
      return log.owner == rank ||
             std::ranges::any_of(log.lines, [&](const AttributedLine& line) { return line.rank == rank; });
    });
    return was_heard_from &&
           std::ranges::none_of(job_.ranks[rank].reports, [](const Report& report) { return is_alarm(report.event); });
  }

  int size_of(Rank first, int workers) const {
    // Only what a launcher shows may add ranks to the job; the last node may be smaller than the others.
    if (given_size_) {
      return std::max(workers, *given_size_);
    }
    return are_alike_ ? std::max(workers, std::min(usual_size_, job_.size() - first)) : workers;
  }

  std::optional<NodeId> add_node(Rank first, int size) {
    const bool is_vouched_for = first <= job_.size() || given_size_;
    if (!job_.world_size_stated && first + size > job_.size() && is_vouched_for && size <= largest_node) {
      job_.ranks.resize(first + size);
    }
    const auto id = static_cast<NodeId>(job_.nodes.size());
    Node node;
    for (Rank rank = first; rank < std::min(first + size, job_.size()) && !job_.ranks[rank].node; ++rank) {
      job_.ranks[rank].node = id;
      node.ranks.push_back(rank);
    }
    if (node.ranks.empty()) {
      return std::nullopt;
    }
    job_.nodes.push_back(std::move(node));
    return id;
  }

  std::optional<NodeId> node_at(Rank rank) const { return rank < job_.size() ? job_.ranks[rank].node : std::nullopt; }

  void apply(const Launcher& launcher) {
    const std::optional<NodeId> id = launcher.first_rank ? node_at(*launcher.first_rank) : std::nullopt;
    if (!id || job_.nodes[*id].ranks.front() != launcher.first_rank) {
      has_unplaced_launcher_ = true;
      job_.layout_unclear = true;
      for (const LauncherLine& line : launcher.failures) {
        job_.unattributed.push_back({line.exit(), line.source()});
      }
      return;
    }
    Node& node = job_.nodes[*id];
    in_logs_[launcher.log - logs_.data()].push_back(*id);
    if (!launcher.summary.empty()) {
      node.host = launcher.summary.front().exit().host;
    }
    // Record the exits only once, even if the log is present twice.
    if (!std::exchange(node.launcher_ended, true)) {
      endings_.emplace_back(&launcher, *id);
    }
  }

  /// The node of a rank that logged something. It is created if no launcher showed it.
  std::optional<NodeId> node_around(Rank rank) {
    const std::optional<NodeId> known = node_at(rank);
    return known || !are_alike_ ? known : add_node(rank / usual_size_ * usual_size_, usual_size_);
  }

  /// Finds the nodes whose launcher wrote to a file that is here, and never wrote an ending as the others did.
  void find_stopped_logs() {
    const bool all_ended =
        std::ranges::all_of(job_.nodes, &Node::launcher_ended) &&
        std::ranges::all_of(job_.ranks, [](const RankRecord& rank) { return rank.node.has_value(); });
    if (all_ended && job_.world_size_stated) {
      return;
    }
    std::set<std::string_view> console_kinds;
    for (const Launcher& launcher : launchers_) {
      console_kinds.insert(launcher.log->hints.kind);
    }
    std::vector<std::size_t> nameless;
    for (std::size_t index = 0; index < logs_.size() && !has_unplaced_launcher_; ++index) {
      const AttributedLog& log = logs_[index];
      if (!console_kinds.contains(log.hints.kind) || log.lines.empty()) {
        continue;
      }
      const bool has_ending = log.has_kind(is_launcher_ending);
      for (const AttributedLine& line : log.lines) {
        const std::optional<NodeId> id = line.rank ? node_around(*line.rank) : std::nullopt;
        if (id && !job_.nodes[*id].launcher_ended && (!has_ending || !line.observation->text.empty())) {
          mark_stopped(*id, index, has_ending ? line : log.lines.back());
        }
      }
      if (!has_ending && in_logs_[index].empty()) {
        nameless.push_back(index);
      }
    }
    place_nameless(nameless);
  }

  /// Matches the logs that name no rank to the nodes whose launcher logged no ending, if there are equally many.
  void place_nameless(const std::vector<std::size_t>& nameless) {
    if (nameless.empty() || !are_alike_) {
      return;
    }
    std::vector<Rank> unended;
    for (Rank first = 0; first < job_.size() || (!job_.world_size_stated && unended.size() < nameless.size());
         first += usual_size_) {
      const std::optional<NodeId> id = node_at(first);
      if (!id || (!job_.nodes[*id].launcher_ended && !job_.nodes[*id].log_stops_at)) {
        unended.push_back(first);
      }
    }
    for (std::size_t i = 0; unended.size() == nameless.size() && i < unended.size(); ++i) {
      if (const std::optional<NodeId> id = node_around(unended[i])) {
        mark_stopped(*id, nameless[i], logs_[nameless[i]].lines.back());
      }
    }
  }

  void mark_stopped(NodeId id, std::size_t log, const AttributedLine& last) {
    job_.nodes[id].log_stops_at = logs_[log].source(last);
    if (in_logs_[log].empty() || in_logs_[log].back() != id) {
      in_logs_[log].push_back(id);
    }
  }

  void spread_hosts() {
    std::set<std::string> shapes;
    for (Node& node : job_.nodes) {
      for (const Rank rank : node.ranks) {
        node.host = node.host.empty() ? job_.ranks[rank].host : node.host;
      }
      shapes.insert(without_numbers(node.host));
    }
    for (Node& node : job_.nodes) {
      // If the log's name has the same pattern as the other nodes' host names, it is this node's host name.
      if (node.host.empty() && node.log_stops_at) {
        const std::string_view name = base_name(job_.files[node.log_stops_at->file]);
        const std::string_view stem = name.substr(0, name.rfind('.'));
        node.host = shapes.contains(without_numbers(stem)) ? stem : "";
      }
      for (const Rank rank : node.ranks) {
        job_.ranks[rank].host = node.host.empty() ? job_.ranks[rank].host : node.host;
      }
    }
  }

  const AttemptLogs& logs_;
  unsigned threads_;
  std::optional<int> given_size_;
  Job& job_;
  std::vector<Launcher> launchers_;
  std::vector<std::pair<const Launcher*, NodeId>> endings_;  ///< At most one for each node.
  std::map<Rank, int> workers_;                              ///< By the node's first rank.
  int usual_size_ = 0;
  bool are_alike_ = false;
  bool has_unplaced_launcher_ = false;
  NodesInLogs in_logs_;
};

}  // namespace

NodesInLogs build_nodes(const AttemptLogs& logs, const Attribution& attribution, Job& job, unsigned threads) {
  return NodeBuilder(logs, attribution, job, threads).build();
}

}  // namespace culprit
