#pragma once

#include <ctime>

#include "live/run/node_identity.hpp"
#include "live/run/recorder.hpp"
#include "live/run/run_folder.hpp"

namespace culprit {

/// All that is settled before the command starts.
struct SupervisedJob {
  NodeIdentity identity;
  RunFolder folder;
  Recorder recorder;
  std::time_t started = 0;

  /// Whether other nodes or tasks hold some of the job's files.
  bool is_part() const { return identity.parts > 1 || count_started(folder) > 1; }
};

}  // namespace culprit
