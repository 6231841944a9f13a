// Intel's XCCL. Its watchdog, where it has one, prints what ProcessGroupNCCL does.
#include "logs/pattern.hpp"

namespace culprit {

std::vector<Pattern> xccl_patterns() {
  return {
      {.id = "xccl-wait-timeout",
       .needle = "Work ran for ",
       .regex = R"(Work ran for (\d+) milliseconds before timing out)",
       .yield = yield_unnamed_timeout,
       .samples = {"RuntimeError: Work ran for 600012 milliseconds before timing out."}},
  };
}

}  // namespace culprit
