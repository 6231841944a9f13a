#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/event.hpp"

namespace culprit {

/// Follows the blocks of torchrun's failure summary:
///   Root Cause (first observed failure):
///   [0]:
///     host      : node1
///     rank      : 8 (local_rank: 0)
///     exitcode  : -6 (pid: 19325)
/// and of mpirun's:
///     Process name: [[25409,1],2]
///     Exit code:    1
class FailureSummaryReader {
 public:
  /// The worker's end, once its block has given the exit code.
  std::optional<Event> read(std::string_view body);

  /// The rank whose block is open. What follows its exit code quotes that rank's own error.
  std::optional<Rank> quoted_rank() const { return quoted_rank_; }

 private:
  WorkerExit block_;
  std::optional<Rank> quoted_rank_;
  int quoted_lines_ = 0;
  std::optional<Rank> mpi_rank_;
};

}  // namespace culprit
