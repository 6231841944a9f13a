// The mpiexec of HPE's PALS, on PBS systems.
#include "logs/pattern.hpp"

namespace culprit {
namespace {

std::optional<Event> task_exit(const Match& match, int code) {
  TaskExit exit{.code = code, .host = clip(without_domain(match[1]), 100)};
  if (const std::optional<Rank> task = as_rank(match.number(2))) {
    exit.tasks.push_back(*task);
  }
  return exit;
}

}  // namespace

std::vector<Pattern> pals_patterns() {
  return {
      {.id = "pals-exit",
       .needle = " exited with code ",
       .regex = R"(([\w.-]+): rank (\d+) exited with code ([1-9]\d{0,2}))",
       .yield = [](const Match& match) { return task_exit(match, match.exit_code(3)); },
       .samples = {"node-02.hsn.example.org: rank 6 exited with code 1"},
       .near_misses = {"upload: part 6 exited with code 1"}},
      {.id = "pals-signal",
       .needle = " died from signal ",
       .regex = R"(([\w.-]+): rank (\d+) died from signal (\d{1,2}))",
       .yield = [](const Match& match) { return task_exit(match, -match.exit_code(3)); },
       .samples = {"node-01.hsn.example.org: rank 0 died from signal 11 and dumped core"}},
  };
}

}  // namespace culprit
