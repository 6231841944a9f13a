// Slurm, mpirun, Kubernetes, and the kernel's OOM killer.
#include <csignal>

#include "logs/pattern.hpp"

namespace culprit {
namespace {

/// "0-3,5".
MemberList parse_tasks(std::string_view list) {
  constexpr int longest_range = 100'000;
  MemberList tasks;
  Cursor at(list);
  int count = 0;
  while (const std::optional<Rank> first = as_rank(at.number())) {
    const Rank last = at.skip("-") ? as_rank(at.number()).value_or(*first) : *first;
    for (Rank task = *first; task <= last && ++count < longest_range; ++task) {
      tasks.push_back(task);
    }
    at.skip(",");
  }
  return tasks;
}

std::optional<Event> yield_task_exit(const Match& match) {
  const bool out_of_memory = match[4].starts_with("Out Of Memory");
  const std::optional<int> code =
      match.number(3) ? static_cast<int>(*match.number(3)) : exit_code_of(out_of_memory ? "Killed" : match[4]);
  if (!code) {
    return std::nullopt;
  }
  return TaskExit{parse_tasks(match[2]), *code, out_of_memory,
                  contains_any(match[1], {"[", ","}) ? "" : clip(match[1], 100)};
}

std::optional<Event> yield_node_failure(const Match& match) { return NodeFailure{clip(match[1], 100)}; }

}  // namespace

std::vector<Pattern> scheduler_patterns() {
  return {
      {.id = "slurm-cancelled",
       .needle = " CANCELLED AT ",
       .regex = R"(\*\*\* (?:JOB|STEP) (\d+)\S* ON \S+ CANCELLED AT (\S+)(?: DUE TO ([A-Z ]*[A-Z]))?)",
       .yield = [](const Match& match) -> std::optional<Event> {
         return Cancelled{parse_timestamp(match[2]), lower_case(clip(match[3], 40)), clip(match[1], 40)};
       },
       .samples =
           {"slurmstepd: error: *** JOB 2280417 ON hgx-21 CANCELLED AT 2024-10-12T06:00:14 DUE TO TIME LIMIT ***",
            "error: *** STEP 76384.0 ON n1 CANCELLED AT 2026-06-22T17:02:09 DUE to SIGNAL Terminated ***"}},
      {.id = "slurm-node-failure",
       .needle = "Node failure on ",
       .regex = R"(error: Node failure on (\S+))",
       .yield = yield_node_failure,
       .samples = {"srun: error: Node failure on gpu-17"}},
      {.id = "slurm-task-exit",
       .needle = "srun: error: ",
       .regex = R"(srun: error: (\S+): tasks? ([\d,-]+): (?:Exited with exit code (\d{1,3})|(.*)))",
       .yield = yield_task_exit,
       .samples = {"srun: error: gpu-02: task 3: Exited with exit code 1",
                   "srun: error: gpu[01-02]: tasks 0-3,5: Segmentation fault (core dumped)",
                   "srun: error: gpu-02: task 3: Out Of Memory"},
       .near_misses = {"srun: error: Timed out waiting for job step to complete"}},
      {.id = "slurm-oom",
       .needle = "kill event",
       .regex = R"(Detected \d+ oom[-_]kill event)",
       .yield = [](const Match&) -> std::optional<Event> { return ProcessExit{.out_of_memory = true}; },
       .frequency = Frequency::routine,
       .samples = {"slurmstepd: error: Detected 1 oom_kill event in StepId=4471902.0. Some of the step tasks have been "
                   "OOM Killed."}},
      {.id = "slurm-step-id",
       .needle = "Terminating StepId=",
       .regex = R"(StepId=(\d+))",
       .yield = [](const Match& match) -> std::optional<Event> { return JobId{clip(match[1], 40)}; },
       .samples = {"srun: Terminating StepId=4471902.0"}},
      {.id = "slurm-job-id",
       .needle = "SLURM_JOB_ID",
       .regex = R"(\bSLURM_JOB_ID['"]? ?[=:] ?['"]?(\d+))",
       .yield = [](const Match& match) -> std::optional<Event> { return JobId{clip(match[1], 40), true}; },
       .samples = {"SLURM_JOB_ID=4471902"},
       .near_misses = {"+ echo $SLURM_JOB_ID"}},
      {.id = "mpirun-signal",
       .needle = "noticed that process rank ",
       .regex = R"(process rank (\d+) with PID \d+ on node (\S+) exited on(?: signal (\d{1,2}))?)",
       .yield = [](const Match& match) -> std::optional<Event> {
         return TaskExit{.tasks = parse_tasks(match[1]),
                         .code = -static_cast<int>(match.number(3).value_or(SIGABRT)),
                         .host = clip(match[2], 100)};
       },
       .samples = {"mpirun noticed that process rank 2 with PID 0 on node gpu-02 exited on signal 9 (Killed)."}},
      {.id = "mpirun-lost-daemon",
       .needle = "Remote daemon: ",
       .regex = R"(Remote daemon: \S+ on node (\S+))",
       .yield = yield_node_failure,
       .samples = {"  Remote daemon: [[25409,0],1] on node gpu-02"}},
      {.id = "pod-out-of-memory",
       .needle = " OOMKilled",
       .regex = R"(Reason: +OOMKilled)",
       .yield = [](const Match&) -> std::optional<Event> { return ProcessExit{.out_of_memory = true}; },
       .frequency = Frequency::routine,
       .samples = {"      Reason:       OOMKilled"}},
      {.id = "pod-evicted",
       .needle = " Evicted",
       .regex = R"(Reason: +Evicted)",
       .yield = [](const Match&) -> std::optional<Event> { return Cancelled{.reason = "eviction"}; },
       .frequency = Frequency::routine,
       .samples = {"Reason:           Evicted"}},
  };
}

}  // namespace culprit
