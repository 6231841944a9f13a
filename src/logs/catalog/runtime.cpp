// What Python, the C++ runtime and GPU runtimes print as a process dies without a traceback.
#include "logs/error_text.hpp"
#include "logs/pattern.hpp"

namespace culprit {
namespace {

std::optional<Event> yield_fatal(const Match& match) { return make_raised(match[1], true); }

}  // namespace

std::vector<Pattern> runtime_patterns() {
  return {
      {.id = "uncaught-cpp-exception",
       .needle = "  what():  ",
       .regex = R"(what\(\):  (.+))",
       .yield = yield_fatal,
       .samples = {"  what():  CUDA error: unspecified launch failure"}},
      {.id = "python-fatal-signal",
       .needle = "Fatal Python error: ",
       .regex = R"(Fatal Python error: (?:Segmentation fault|Bus error|Illegal instruction|Floating.point exception))",
       .yield = [](const Match& match) -> std::optional<Event> {
         return Raised{.text = std::string(match[0]), .cause = Cause::killed, .fatal = true};
       },
       .samples = {"Fatal Python error: Segmentation fault"},
       .near_misses = {"Fatal Python error: Aborted"}},
      {.id = "rocm-memory-fault",
       .needle = "Memory access fault by GPU",
       .regex = R"((Memory access fault by GPU.*))",
       .yield = yield_fatal,
       .samples = {"Memory access fault by GPU node-7 (Agent handle: 0x55d0) on address 0x7f30. Reason: Unknown."}},
  };
}

}  // namespace culprit
