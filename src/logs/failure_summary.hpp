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
class FailureSummaryReader {
 public:
  /// The worker's end, once its block has given the exit code.
  std::optional<WorkerExit> read(std::string_view body);

 private:
  WorkerExit block_;
};

}  // namespace culprit
