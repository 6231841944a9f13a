#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "culprit/history.hpp"

namespace culprit {

/// Adds up runs, healthy ones too, and keeps none of them.
class CostAdder {
 public:
  explicit CostAdder(std::chrono::minutes log_zone) : log_zone_(log_zone) {}

  /// Add the runs of one job consecutively. `job` is any number that is unique to the job.
  void add(const Attempt& run, std::size_t job);

  CostSummary finish() const;

 private:
  struct Sum {
    Tally tally;
    std::optional<std::size_t> last_job;

    void add(const Cost& cost, std::size_t job);
  };

  using Sums = std::map<std::optional<std::string>, Sum>;

  void add_times(const Attempt& run);

  std::chrono::minutes log_zone_;
  Sum total_;
  Sums by_cause_;
  Sums by_fingerprint_;
  Sums by_node_;
  std::map<std::string, int> runs_;
  std::chrono::seconds running_{};  ///< Of the runs whose start and end are known.
  int timed_incidents_ = 0;         ///< The incidents among those runs.
  std::vector<std::chrono::sys_seconds> failed_at_;
};

}  // namespace culprit
