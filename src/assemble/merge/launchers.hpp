// What each node's launcher says of its workers.
#pragma once

#include <optional>
#include <vector>

#include "assemble/identify/attribution.hpp"

namespace culprit {

struct LauncherLine {
  const AttributedLog* log = nullptr;
  const AttributedLine* line = nullptr;

  Source source() const { return log->source(*line); }
  const WorkerExit& exit() const { return *line->get<WorkerExit>(); }
  const WorkerSignalled& signal() const { return *line->get<WorkerSignalled>(); }
};

/// One launcher's lines, with the place of its node among the ranks.
struct Launcher {
  const AttributedLog* log = nullptr;
  std::optional<Rank> first_rank;
  int workers = 0;  ///< A lower bound.
  std::vector<LauncherLine> signals;
  std::vector<LauncherLine> failures;  ///< More than one means that two launchers' lines cannot be told apart.
  std::vector<LauncherLine> summary;
};

std::vector<Launcher> find_launchers(const AttemptLogs& logs, const Attribution& attribution, int known_ranks,
                                     unsigned threads);

/// Fills in how each worker of the node ended. The ranks' reports must be in place.
void record_exits(const Launcher& launcher, const Node& node, Job& job);

}  // namespace culprit
