// torchcomms, and nccl2, which is built on its code. Their lines give no operation, number or counters.
#include "logs/pattern.hpp"

namespace culprit {
namespace {

/// The regex's first group says whether it was a timeout, since the "timeout watchdog" also reports errors.
std::optional<Event> yield_failure(const Match& match) {
  const std::string_view body = match.line->body;
  const bool may_recover = contains(body, "(reconfigurable mode)");
  if (match[1] == "timeout") {
    return Timeout{.unnamed = true, .may_recover = may_recover};
  }
  return CommError{.remote = contains(body, "remote process exited"), .may_recover = may_recover};
}

}  // namespace

std::vector<Pattern> torchcomms_patterns() {
  return {
      {.id = "tc-timeout",
       .needle = "Operation timed out after ",
       .regex = R"(\[TC\].* Operation timed out after (\d+) ms)",
       .yield = yield_unnamed_timeout,
       .samples = {"[TC][rank=0][name=0] Operation timed out after 600140 ms"},
       .near_misses = {"curl: (28) Operation timed out after 30000 ms"}},
      {.id = "tc-abort",
       .needle = "Aborting process ",
       .regex = R"(Aborting process (?:on rank \d+ )?due to (timeout|error))",
       .yield = yield_failure,
       .samples = {"[TC][rank=0][name=0] Aborting process on rank 0 due to timeout - collective operation timed out",
                   "[TC] Aborting process due to timeout on rank 2 - timeout watchdog detected operation timeout",
                   "[TC] Aborting process due to error on rank 2 - timeout watchdog detected operation error",
                   "[TC] Aborting process due to error: NCCL Async Error: remote process exited or there was a network "
                   "error"}},
      {.id = "tc-revoked",
       .needle = "Revoking communicator on rank ",
       .regex = R"(watchdog detected (timeout|error))",
       .yield = yield_failure,
       .samples =
           {"[TC][rank=1][name=0] Revoking communicator on rank 1 - watchdog detected timeout (reconfigurable mode)"}},
      {.id = "tc-async-error",
       .needle = "sync error on rank ",
       .yield = yield_failure,
       .samples =
           {"[TC][rank=3][name=0] nccl hit async error on rank 3: remote process exited or there was a network error",
            "[TC][rank=3][name=0] Async error on rank 3: unhandled system error (reconfigurable mode)"}},
      {.id = "tc-raised-timeout",
       .needle = "CCL operation timed out",
       .regex = R"(Error: \wCCL operation timed out)",
       .yield = [](const Match&) -> std::optional<Event> { return Timeout{.repeated = true, .unnamed = true}; },
       .samples = {"RuntimeError: NCCL operation timed out", "RuntimeError: XCCL operation timed out"},
       .near_misses = {R"(    raise RuntimeError("NCCL operation timed out"))"}},
      {.id = "tc-finalize-timeout",
       .needle = "Work timed out during finalize",
       .yield = yield_unnamed_timeout,
       .samples = {"RuntimeError: Work timed out during finalize"}},
      {.id = "tc-cuda-error",
       .needle = " event query: ",
       .regex = R"((CUDA error during \w+ event query: .+))",
       .yield = yield_fatal_error,
       .samples = {"[TC][rank=2][name=0] CUDA error during end event query: an illegal memory access was encountered"}},
      {.id = "hook-dump",
       .needle = "FlightRecorderHook: dumping trace on ",
       .regex = R"(trace on (collective failure|dump signal))",
       .yield = [](const Match& match) -> std::optional<Event> {
         return DumpSignal{.trigger = match[1] == "dump signal" ? DumpSignal::Trigger::peer
                                                                : DumpSignal::Trigger::own_failure};
       },
       .samples = {"FlightRecorderHook: dumping trace on collective failure",
                   "FlightRecorderHook: dumping trace on dump signal from another rank"}},
  };
}

}  // namespace culprit
