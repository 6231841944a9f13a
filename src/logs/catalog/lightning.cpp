// Lightning, whose rank 0 starts the other workers.
#include "logs/pattern.hpp"

namespace culprit {

std::vector<Pattern> lightning_patterns() {
  return {
      {.id = "lightning-child",
       .needle = "Child process with PID ",
       .regex = R"(\[rank: (\d+)\] Child process with PID (\d+) terminated with code (-?\d{1,3}))",
       .yield =
           [](const Match& match) { return first_worker_exit(match.number(1), match.exit_code(3), match.number(2)); },
       .samples = {"[rank: 1] Child process with PID 20871 terminated with code -6. Forcefully terminating all other "
                   "processes"}},
      {.id = "lightning-member",
       .needle = "GLOBAL_RANK: ",
       .regex = R"(GLOBAL_RANK: (\d+), MEMBER: \d+/(\d+))",
       .yield = [](const Match& match) -> std::optional<Event> {
         return Identity{as_rank(match.number(1)), as_size(match.number(2))};
       },
       .samples = {"Initializing distributed: GLOBAL_RANK: 4, MEMBER: 5/8"}},
      {.id = "lightning-finished",
       .needle = "`Trainer.fit` stopped: ",
       .regex = R"(` reached)",
       .yield = yield_plain<Finished>,
       .samples = {"`Trainer.fit` stopped: `max_epochs=3` reached."},
       .near_misses = {"`Trainer.fit` stopped: No training batches."}},
  };
}

}  // namespace culprit
