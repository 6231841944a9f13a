// vLLM. Its workers' line prefixes look like Ray's, and are read in ray.cpp.
#include "logs/pattern.hpp"

namespace culprit {

std::vector<Pattern> vllm_patterns() {
  return {
      {.id = "vllm-rank",
       .needle = " is assigned as ",
       .regex = R"(rank (\d+) in world size (\d+) is)",
       .yield = [](const Match& match) -> std::optional<Event> {
         return Identity{as_rank(match.number(1)), as_size(match.number(2))};
       },
       .samples = {"rank 3 in world size 4 is assigned as DP rank 0, PP rank 1, TP rank 1"}},
      {.id = "vllm-worker-died",
       .needle = " died, exit code: ",
       .regex = R"(pid (\d{1,12}) died, exit code: (-?\d{1,3}))",
       .yield = [](const Match& match) -> std::optional<Event> {
         return ProcessExit{.pid = match.number(1), .code = match.exit_code(2)};
       },
       .samples = {"ERROR 01-05 10:00:00 multiproc_worker_utils.py:120] Worker VllmWorkerProcess pid 4121 died, exit "
                   "code: -9"}},

      {.id = "vllm-worker-vanished",
       .needle = "Worker proc VllmWorker-",
       .regex = R"(VllmWorker-(\d+) died unexpectedly)",
       .yield = [](const Match& match) -> std::optional<Event> {
         return ProcessExit{.rank = as_rank(match.number(1))};
       },
       .samples = {"Worker proc VllmWorker-2 died unexpectedly, shutting down executor."}},
      {.id = "vllm-worker-failed",
       .needle = "WorkerProc ",
       .regex = R"(WorkerProc (?:hit an exception|failed))",
       .heralds = Heralds::fatal_error,
       .samples = {"WorkerProc hit an exception.", "WorkerProc failed to start."}},
      {.id = "vllm-engine-failed",
       .needle = "EngineCore ",
       .regex = R"(EngineCore (?:encountered a fatal error|failed to start|hit an exception))",
       .heralds = Heralds::fatal_error,
       .samples = {"EngineCore encountered a fatal error."},
       .near_misses = {"EngineCore waiting for work."}},
  };
}

}  // namespace culprit
