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
  };
}

}  // namespace culprit
