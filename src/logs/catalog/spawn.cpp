// torch.multiprocessing.spawn, and PyTorch's own test runner.
#include "logs/pattern.hpp"

namespace culprit {

std::vector<Pattern> spawn_patterns() {
  return {
      {.id = "spawn-raised",
       .needle = "terminated with the following error",
       .regex = R"(Process (\d+) terminated)",
       .yield = [](const Match& match) { return first_worker_exit(match.number(1), 1); },
       .samples = {"-- Process 2 terminated with the following error:"}},
      {.id = "spawn-signal",
       .needle = " terminated with signal ",
       .regex = R"(process (\d+) terminated with signal (\w+))",
       .yield =
           [](const Match& match) { return first_worker_exit(match.number(1), exit_code_of(match[2]).value_or(1)); },
       .samples = {"torch.multiprocessing.spawn.ProcessExitedException: process 1 terminated with signal SIGKILL"}},
      {.id = "spawn-exit-code",
       .needle = " terminated with exit code ",
       .regex = R"(process (\d+) terminated with exit code (\d{1,3}))",
       .yield = [](const Match& match) { return first_worker_exit(match.number(1), match.exit_code(2)); },
       .samples = {"torch.multiprocessing.spawn.ProcessExitedException: process 1 terminated with exit code 3"}},
      {.id = "spawn-signalled",
       .needle = "Terminating process ",
       .regex = R"(process (\d{1,12}) via signal)",
       .yield = [](const Match& match) -> std::optional<Event> {
         return WorkerSignalled{.pid = match.number(1).value_or(0)};
       },
       .samples = {"Terminating process 28809 via signal SIGTERM"}},
      {.id = "pytorch-test-worker",
       .needle = " exited with error code ",
       .regex = R"(Process (\d+) exited with error code (-?\d{1,3}))",
       .yield = [](const Match& match) { return first_worker_exit(match.number(1), match.exit_code(2)); },
       .samples = {"RuntimeError: Process 1 exited with error code 10 and exception:"}},
  };
}

}  // namespace culprit
