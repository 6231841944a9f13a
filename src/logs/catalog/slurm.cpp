// srun and slurmstepd.
#include "logs/pattern.hpp"
#include "timeline/stamp.hpp"

namespace culprit {
namespace {

std::optional<Event> yield_task_exit(const Match& match) {
  const bool out_of_memory = match[4].starts_with("Out Of Memory");
  const std::optional<int> code =
      match.number(3) ? static_cast<int>(*match.number(3)) : exit_code_of(out_of_memory ? "Killed" : match[4]);
  if (!code) {
    return std::nullopt;
  }
  return TaskExit{parse_rank_ranges(match[2]), *code, out_of_memory,
                  contains_any(match[1], {"[", ","}) ? "" : clip(match[1], 100)};
}

}  // namespace

/// " 3: " from srun --label.
bool read_task_label(Cursor& at, Line& line) {
  at.skip_spaces();
  const auto task = as_rank(at.number());
  if (!task || line.origin.task || line.origin.rank || line.origin.local || !at.skip(":") ||
      !(at.done() || at.skip(" "))) {
    return false;
  }
  line.origin.task = task;
  return true;
}

std::vector<Pattern> slurm_patterns() {
  return {
      {.id = "slurm-cancelled",
       .needle = " CANCELLED AT ",
       .regex = R"(\*\*\* (?:JOB|STEP) (\d+)\S* ON \S+ CANCELLED AT (\S+)(?: DUE TO ([A-Z ]*[A-Z]))?)",
       .yield = [](const Match& match) -> std::optional<Event> {
         const std::optional<Stamp> stamp = find_stamp(match[2]);
         return Cancelled{stamp && !stamp->zone ? std::optional(stamp->time) : std::nullopt,
                          lower_case(clip(match[3], 40)), clip(match[1], 40)};
       },
       .samples =
           {"slurmstepd: error: *** JOB 2280417 ON hgx-21 CANCELLED AT 2024-10-12T06:00:14 DUE TO TIME LIMIT ***",
            "error: *** STEP 76384.0 ON n1 CANCELLED AT 2026-06-22T17:02:09 DUE to SIGNAL Terminated ***",
            "error: *** STEP 83904.0 ON n1 CANCELLED AT 2026-03-26T18:25:03 DUE TO TASK FAILURE ***"}},
      {.id = "slurm-node-failure",
       .needle = "Node failure on ",
       .regex = R"(error: Node failure on (\S+))",
       .yield = yield_lost_node,
       .samples = {"srun: error: Node failure on gpu-17"}},
      {.id = "slurm-memory-error",
       .needle = " UNCORRECTABLE MEMORY ERROR AT ",
       .regex = R"( ON (\S+) UNCORRECTABLE)",
       .yield = yield_lost_node,
       .samples =
           {"slurmstepd: error: *** STEP 76384.0 ON gpu-17 UNCORRECTABLE MEMORY ERROR AT 2026-06-22T17:02:09 ***"}},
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
       .rare_forms = {"oom_kill event", "oom-kill event"},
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
  };
}

}  // namespace culprit
