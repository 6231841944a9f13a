// submitit, which runs each task under Slurm with files of its own. PathHints reads their names.
#include "logs/pattern.hpp"

namespace culprit {

std::vector<Pattern> submitit_patterns() {
  return {
      {.id = "submitit-started",
       .needle = "Starting with JobEnvironment(",
       .regex = R"(hostname=([\w.-]+),.* global_rank=(\d+)\((\d+)\))",
       .yield = [](const Match& match) -> std::optional<Event> {
         return Identity{as_rank(match.number(2)), as_size(match.number(3)), clip(match[1], 100)};
       },
       .samples = {"Starting with JobEnvironment(job_id=13059, hostname=node-03, local_rank=1(3), node=0(1), "
                   "global_rank=1(3))"}},
      {.id = "submitit-failed",
       .needle = "Submitted job triggered an exception",
       .heralds = Heralds::fatal_error,
       .samples = {"Submitted job triggered an exception"}},
      {.id = "submitit-finished",
       .needle = "- Job completed successfully",
       .yield = yield_plain<Finished>,
       .samples = {"- Job completed successfully"}},
  };
}

}  // namespace culprit
