// The text that `ncclras` prints for a live job. Its "OK" clears nobody, so only the warnings are read.
#include "logs/pattern.hpp"

namespace culprit {

std::vector<Pattern> ras_patterns() {
  return {
      {.id = "ras-outlier",
       .needle = "managed by process ",
       .regex = R"(Rank (\d+) has (?:launched up to operation (\d+)|not launched any operations) -- .* process (\d+))",
       .yield = [](const Match& match) -> std::optional<Event> {
         return RasLine{.rank = as_rank<GroupRank>(match.number(1)),
                        .pid = match.number(3),
                        .launched = match.number(2).value_or(0)};
       },
       .samples = {"  Rank 5 has launched up to operation 6649 -- GPU 1 managed by process 3487984 on node 10.1.0.7"},
       .near_misses = {"  Rank 5 -- GPU 1 managed by process 3487984 on node 10.1.0.7"}},
      {.id = "ras-majority",
       .needle = "ranks have launched up to operation",
       .regex = R"((\d+) ranks have launched up to operation (\d+))",
       .yield = [](const Match& match) -> std::optional<Event> {
         return RasLine{.count = as_size(match.number(1)), .launched = match.number(2).value_or(0)};
       },
       .samples = {"  7 ranks have launched up to operation 6650"}},
      {.id = "ras-unresponsive",
       .needle = " managing GPU",
       .regex = R"(Process (\d+) on node \S+ managing)",
       .yield = [](const Match& match) -> std::optional<Event> { return RasLine{.pid = match.number(1)}; },
       .samples = {"  Process 3487984 on node 10.1.0.7 managing GPU 5"}},
  };
}

}  // namespace culprit
