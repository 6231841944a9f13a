// Composer's launcher, which keeps the output of all ranks but one in files, and quotes it when they fail.
#include "logs/pattern.hpp"

namespace culprit {
namespace {

std::optional<Event> yield_exit(const Match& match) {
  return ProcessExit{.code = match.exit_code(2), .rank = as_rank(match.number(1))};
}

}  // namespace

std::vector<Pattern> composer_patterns() {
  return {
      {.id = "composer-crashed",
       .needle = " crashed with exit code ",
       .regex = R"(Rank (\d+) crashed with exit code (-?\d{1,3}))",
       .yield = yield_exit,
       .samples = {"ERROR:composer.cli.launcher:Rank 2 crashed with exit code -7."}},
      {.id = "composer-exited",
       .needle = ") exited with code ",
       .regex = R"(Global rank (\d+) \(PID \d+\) exited with code (-?\d{1,3}))",
       .yield = yield_exit,
       .samples = {"Global rank 2 (PID 933) exited with code -7"}},
      {.id = "composer-quotation",
       .needle = "--Begin global rank ",
       .regex = R"(global rank (\d+))",
       .heralds = Heralds::quoted_rank,
       .samples = {"----------Begin global rank 2 STDERR----------"}},
      {.id = "composer-quotation-ends",
       .needle = "--End global rank ",
       .heralds = Heralds::quoted_rank,
       .samples = {"----------End global rank 2 STDERR----------"}},
  };
}

}  // namespace culprit
