// What the C++ runtime prints as a process dies without a traceback.

#include "logs/pattern.hpp"

namespace culprit {

std::vector<Pattern> runtime_patterns() {
  return {
      {.id = "uncaught-cpp-exception",
       .needle = "  what():  ",
       .regex = R"(what\(\):  (.+))",
       .yield = yield_fatal_error,
       .samples = {"  what():  CUDA error: unspecified launch failure"}},
  };
}

}  // namespace culprit
