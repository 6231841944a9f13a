#include "history/cost_summary.hpp"

#include <algorithm>
#include <utility>

#include "history/judge.hpp"
#include "history/offenders.hpp"
#include "history/run_time.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

void add_figure(std::optional<std::int64_t>& sum, std::optional<std::int64_t> figure) {
  if (figure) {
    sum = sum.value_or(0) + *figure;
  }
}

/// One of `count` shares in whole seconds, which add up to the whole.
Cost share_of(Cost cost, std::int64_t index, std::int64_t count) {
  for (std::optional<std::int64_t>* figure :
       {&cost.idle_gpu_seconds, &cost.lost_gpu_seconds, &cost.unsaved_gpu_seconds}) {
    if (*figure) {
      **figure = (**figure / count) + (index < **figure % count ? 1 : 0);
    }
  }
  return cost;
}

template <typename Row>
void sort_by_cost(std::vector<Row>& rows) {
  std::ranges::stable_sort(rows, std::greater(),
                           [](const Row& row) { return std::pair(row.tally.lost_gpu_seconds, row.tally.incidents); });
}

}  // namespace

void CostAdder::Sum::add(const Cost& cost, std::size_t job) {
  tally.jobs += std::exchange(last_job, job) == job ? 0 : 1;
  ++tally.incidents;
  add_figure(tally.lost_gpu_seconds, cost.lost_gpu_seconds);
  add_figure(tally.idle_gpu_seconds, cost.idle_gpu_seconds);
  add_figure(tally.unsaved_gpu_seconds, cost.unsaved_gpu_seconds);
  tally.without_lost += cost.lost_gpu_seconds ? 0 : 1;
  tally.without_unsaved += cost.unsaved_gpu_seconds ? 0 : 1;
  tally.lower_bounds += cost.lost_gpu_seconds && cost.is_lower_bound ? 1 : 0;
}

void CostAdder::add_times(const Attempt& run) {
  const auto started = to_utc(run.times.started, log_zone_);
  if (const auto ended = to_utc(run.times.ended, log_zone_); started && ended && *started < *ended) {
    running_ += *ended - *started;
    timed_incidents_ += is_incident(run) ? 1 : 0;
  }
  if (const auto time = time_of(run, log_zone_); time && is_incident(run)) {
    failed_at_.push_back(*time);
  }
}

void CostAdder::add(const Attempt& run, std::size_t job) {
  const std::vector<std::string> blamed = blamed_nodes(run);
  std::vector<std::string> nodes = run.nodes;
  append(nodes, blamed);
  sort_unique(nodes);
  for (const std::string& node : nodes) {
    ++runs_[node];
  }
  add_times(run);
  if (!is_incident(run)) {
    return;
  }
  total_.add(run.cost, job);
  by_cause_[std::string(to_string(run.cause))].add(run.cost, job);
  by_fingerprint_[run.fingerprint].add(run.cost, job);
  if (blamed.empty()) {
    by_node_[std::nullopt].add(run.cost, job);
  }
  for (std::int64_t index = 0; index < std::ssize(blamed); ++index) {
    by_node_[blamed[index]].add(share_of(run.cost, index, std::ssize(blamed)), job);
  }
}

CostSummary CostAdder::finish() const {
  const auto list = [](const Sums& sums) {
    std::vector<CostGroup> groups;
    for (const auto& [name, sum] : sums) {
      groups.push_back({name, sum.tally});
    }
    sort_by_cost(groups);
    return groups;
  };
  CostSummary summary{total_.tally, list(by_cause_), list(by_fingerprint_)};
  if (summary.total.incidents == 0) {
    summary.total = {.lost_gpu_seconds = 0, .idle_gpu_seconds = 0, .unsaved_gpu_seconds = 0};
  }
  double all_runs = 0;
  double all_blame = 0;
  for (const auto& [node, runs] : runs_) {
    all_runs += runs;
  }
  for (const auto& [node, sum] : by_node_) {
    all_blame += node ? sum.tally.incidents : 0;
  }
  for (const auto& [node, sum] : by_node_) {
    const int runs = node ? runs_.at(*node) : 0;
    summary.by_node.push_back(node ? NodeCost{node, sum.tally, runs, sum.tally.incidents / all_blame, runs / all_runs}
                                   : NodeCost{node, sum.tally});
  }
  sort_by_cost(summary.by_node);
  if (timed_incidents_ > 0) {
    summary.mtbf_seconds = running_.count() / timed_incidents_;
  }
  if (failed_at_.size() > 1) {
    const auto [first, last] = std::ranges::minmax(failed_at_);
    summary.mean_gap_seconds = (last - first).count() / (std::ssize(failed_at_) - 1);
  }
  return summary;
}

}  // namespace culprit
