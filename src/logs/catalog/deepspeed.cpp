// DeepSpeed's launcher. Accelerate calls this or torchrun.
#include "logs/pattern.hpp"

namespace culprit {

std::vector<Pattern> deepspeed_patterns() {
  return {
      {.id = "deepspeed-started",
       .needle = " spawned with command: ",
       .regex = R"(process (\d{1,12}) spawned with command: .*--local_rank=(\d+))",
       .yield = [](const Match& match) -> std::optional<Event> {
         return WorkerStarted{.pid = match.number(1).value_or(0), .local = as_rank<LocalRank>(match.number(2))};
       },
       .samples = {"[INFO] [launch.py:256:main] process 288140 spawned with command: ['python', '-u', 'train.py', "
                   "'--local_rank=0']"}},
      // Its command is that of the last worker started, so the local rank in it is not the one that failed.
      {.id = "deepspeed-failed",
       .needle = "exits with return code = ",
       .regex = R"(return code = (-?\d{1,3}))",
       .yield = [](const Match& match) -> std::optional<Event> { return ProcessExit{.code = match.exit_code(1)}; },
       .samples = {"[ERROR] [launch.py:325:sigkill_handler] ['python', 'train.py', '--local_rank=3'] exits with return "
                   "code = -9"}},
      {.id = "deepspeed-finished",
       .needle = " exits successfully.",
       .regex = R"(Process (\d{1,12}) exits)",
       .yield = [](const Match& match) -> std::optional<Event> {
         return ProcessExit{.pid = match.number(1), .code = 0};
       },
       .samples = {"[INFO] [launch.py:351:main] Process 288140 exits successfully."}},
  };
}

}  // namespace culprit
