// Launchers other than torchrun: mp.spawn, Lightning, DeepSpeed, Ray and vLLM. Accelerate calls one of them.
#include "logs/pattern.hpp"

namespace culprit {
namespace {

std::optional<Event> first_exit(std::optional<std::int64_t> local, int code, std::optional<Pid> pid = std::nullopt) {
  return WorkerExit{.notice = WorkerExit::Notice::first_on_node,
                    .code = code,
                    .pid = pid,
                    .local = as_rank<LocalRank>(local),
                    .by_torchrun = false};
}

int code_in(const Match& match, std::size_t group) { return static_cast<int>(match.number(group).value_or(1)); }

}  // namespace

std::vector<Pattern> launcher_patterns() {
  return {
      {.id = "spawn-raised",
       .needle = "terminated with the following error",
       .regex = R"(Process (\d+) terminated)",
       .yield = [](const Match& match) { return first_exit(match.number(1), 1); },
       .samples = {"-- Process 2 terminated with the following error:"}},
      {.id = "spawn-signal",
       .needle = " terminated with signal ",
       .regex = R"(process (\d+) terminated with signal (\w+))",
       .yield = [](const Match& match) { return first_exit(match.number(1), exit_code_of(match[2]).value_or(1)); },
       .samples = {"torch.multiprocessing.spawn.ProcessExitedException: process 1 terminated with signal SIGKILL"}},
      {.id = "spawn-exit-code",
       .needle = " terminated with exit code ",
       .regex = R"(process (\d+) terminated with exit code (\d{1,3}))",
       .yield = [](const Match& match) { return first_exit(match.number(1), code_in(match, 2)); },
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
       .yield = [](const Match& match) { return first_exit(match.number(1), code_in(match, 2)); },
       .samples = {"RuntimeError: Process 1 exited with error code 10 and exception:"}},
      {.id = "lightning-child",
       .needle = "Child process with PID ",
       .regex = R"(\[rank: (\d+)\] Child process with PID (\d+) terminated with code (-?\d{1,3}))",
       .yield = [](const Match& match) { return first_exit(match.number(1), code_in(match, 3), match.number(2)); },
       .samples = {"[rank: 1] Child process with PID 20871 terminated with code -6. Forcefully terminating all other "
                   "processes"}},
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
       .yield = [](const Match& match) -> std::optional<Event> { return ProcessExit{.code = code_in(match, 1)}; },
       .samples = {"[ERROR] [launch.py:325:sigkill_handler] ['python', 'train.py', '--local_rank=3'] exits with return "
                   "code = -9"}},
      {.id = "deepspeed-finished",
       .needle = " exits successfully.",
       .regex = R"(Process (\d{1,12}) exits)",
       .yield = [](const Match& match) -> std::optional<Event> {
         return ProcessExit{.pid = match.number(1), .code = 0};
       },
       .samples = {"[INFO] [launch.py:351:main] Process 288140 exits successfully."}},
      {.id = "ray-worker-died",
       .needle = "Worker exit type: ",
       .regex = R"(Worker PID: (\d{1,12}) Worker exit type: (SYSTEM_ERROR|NODE_OUT_OF_MEMORY))",
       .yield = [](const Match& match) -> std::optional<Event> {
         return ProcessExit{.pid = match.number(1), .out_of_memory = match[2] != "SYSTEM_ERROR"};
       },
       .samples = {"A worker died or was killed. Worker IP address: 10.0.0.2 Worker port: 10004 Worker PID: 71221 "
                   "Worker exit type: SYSTEM_ERROR"}},
      {.id = "vllm-worker-died",
       .needle = " died, exit code: ",
       .regex = R"(pid (\d{1,12}) died, exit code: (-?\d{1,3}))",
       .yield = [](const Match& match) -> std::optional<Event> {
         return ProcessExit{.pid = match.number(1), .code = code_in(match, 2)};
       },
       .samples = {"ERROR 01-05 10:00:00 multiproc_worker_utils.py:120] Worker VllmWorkerProcess pid 4121 died, exit "
                   "code: -9"}},
  };
}

}  // namespace culprit
