// SGLang. The rank in its timestamp prefix is read by the timestamp parser.
#include "logs/pattern.hpp"

namespace culprit {

std::vector<Pattern> sglang_patterns() {
  return {
      {.id = "sglang-failed",
       .needle = " hit an exception: Traceback",
       .heralds = Heralds::fatal_error,
       .samples = {"Scheduler hit an exception: Traceback (most recent call last):"}},
      {.id = "sglang-child-failed",
       .needle = " from a child process",
       .regex = R"((Received sigquit from a child process))",
       .yield = yield_launcher_error,
       .samples = {"Received sigquit from a child process. It usually means the child failed."}},
      // The scheduler that is stuck has this watchdog too, so the line says nothing of the rank that prints it.
      {.id = "sglang-watchdog",
       .needle = "atchdog timeout (self.",
       .regex = R"(([Ww]atchdog timeout \(self\..*))",
       .yield = yield_launcher_error,
       .samples = {"Watchdog timeout (self.watchdog_timeout=300)"}},
  };
}

}  // namespace culprit
