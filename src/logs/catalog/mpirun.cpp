// Open MPI's mpirun. Its report of a bad exit code spans lines, and is read by FailureSummaryReader.
#include <csignal>

#include "logs/pattern.hpp"

namespace culprit {
namespace {

std::optional<Event> yield_signalled(const Match& match) {
  TaskExit exit{.code = -static_cast<int>(match.number(3).value_or(SIGABRT)), .host = clip(match[2], 100)};
  if (const std::optional<Rank> task = as_rank(match.number(1))) {
    exit.tasks.push_back(*task);
  }
  return exit;
}

}  // namespace

/// "[1,3]<stderr>:" from mpirun, "[1,mpirank:3,algo-1]<stdout>:" on SageMaker.
bool read_mpi_label(Cursor& at, Line& line) {
  const auto inside = at.skip("[") ? at.take_until("]<std", 120) : std::nullopt;
  if (!inside || contains(*inside, "]") || !at.take_until(">:", 4)) {
    return false;
  }
  Cursor label(inside->substr(inside->find(',') + 1));
  label.skip("mpirank:");
  line.origin.task = as_rank(label.number());
  // Open MPI 5 adds a space, which must not be taken for the indentation of a traceback.
  if (contains(*inside, "@")) {
    at.skip(" ");
  }
  return true;
}

std::vector<Pattern> mpirun_patterns() {
  return {
      {.id = "mpirun-signal",
       .needle = "noticed that process rank ",
       .regex = R"(process rank (\d+) with PID \d+ on node (\S+) exited on(?: signal (\d{1,2}))?)",
       .yield = yield_signalled,
       .samples = {"mpirun noticed that process rank 2 with PID 0 on node gpu-02 exited on signal 9 (Killed)."}},
      {.id = "mpirun-lost-daemon",
       .needle = "Remote daemon: ",
       .regex = R"(Remote daemon: \S+ on node (\S+))",
       .yield = yield_lost_node,
       .samples = {"  Remote daemon: [[25409,0],1] on node gpu-02"}},
  };
}

}  // namespace culprit
