#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "model/job.hpp"

namespace culprit::test {

/// Runs each rank's list of collectives as one GPU stream would, and gives the Job that their dumps would show.
class Simulation {
 public:
  struct Step {
    GroupId group = 0;
    std::string name = "all_reduce";
    int elements = 64;
  };

  /// Tensor-parallel groups of neighbours and data-parallel groups across them. Each rank's program is `steps` rounds
  /// of one collective in each of those and one in the default group.
  Simulation(int tensor_parallel, int data_parallel, int steps);

  static constexpr std::size_t round_length = 3;

  std::vector<Step>& program(Rank rank) { return programs_[rank]; }

  /// The rank's GPU does not start this operation, or any later one.
  void stall_gpu(Rank rank, std::size_t index) { gpu_stall_ = {rank, index}; }
  void enable_timing() { timing_ = true; }

  /// `renamed[r]` is the number under which rank r appears.
  Job run(const std::vector<Rank>& renamed = {}) const;

 private:
  bool can_finish(Rank rank, const std::vector<std::size_t>& done) const;
  RankRecord record(Rank rank, std::size_t done, Job& job) const;

  std::vector<Group> groups_;
  std::vector<std::vector<Step>> programs_;
  std::optional<std::pair<Rank, std::size_t>> gpu_stall_;
  bool timing_ = false;
};

}  // namespace culprit::test
