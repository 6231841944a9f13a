// Gloo, monitored_barrier, and the checks of TORCH_DISTRIBUTED_DEBUG=DETAIL, which run over Gloo for any backend.
#include "logs/pattern.hpp"

namespace culprit {
namespace {

std::optional<Event> yield_closed(const Match& /*match*/) { return CommError{.remote = true, .peer_closed = true}; }

/// "CollectiveFingerPrint(SequenceNumber=82, OpType=ALLREDUCE, TensorShape=[1], TensorDtypes=Long, TensorDev...".
std::optional<Event> yield_fingerprint(const Match& match) {
  std::string_view call = match[2];
  call = call.substr(0, std::min(call.find(", TensorDeviceTypes"), call.find("), but")));
  return CallMismatch{clip(call, 160), as_rank<GroupRank>(match.number(1)), as_rank<GroupRank>(match.number(3))};
}

}  // namespace

std::vector<Pattern> gloo_patterns() {
  return {
      {.id = "gloo-mesh-failed",
       .needle = "connectFullMesh failed",
       .regex = R"(connect.*remote=\[([^\]]+)\]|$)",
       .yield = [](const Match& match) -> std::optional<Event> {
         return SetupTimeout{.unreachable = clip(match[1], 100)};
       },
       .samples = {"RuntimeError: Gloo connectFullMesh failed with [gloo/transport/tcp/pair.cc:561] Connection closed "
                   "by peer [10.0.0.1]:17329",
                   "RuntimeError: Gloo connectFullMesh failed with [pair.cc:152] timed out connecting: SO_ERROR: "
                   "Connection refused, remote=[127.0.0.1]:14213"}},
      {.id = "gloo-timeout",
       .needle = " operation to complete",
       .regex = R"(Timed out waiting (\d+)ms for (?:recv|send) operation)",
       .yield = yield_unnamed_timeout,
       .samples = {"RuntimeError: [gloo/transport/tcp/unbound_buffer.cc:78] Timed out waiting 8000ms for recv "
                   "operation to complete"},
       .near_misses = {"Waiting for the copy operation to complete"}},
      // Another of this process's operations timed out, and closed the connection under this one.
      {.id = "gloo-pair-timeout",
       .needle = "Application timeout caused pair closure",
       .yield = yield_unnamed_timeout,
       .samples = {"RuntimeError: Application timeout caused pair closure"}},
      {.id = "barrier-absentees",
       .needle = "failed to pass monitoredBarrier",
       .regex = R"(Ranks? ([\d, ]+) failed to pass monitoredBarrier in (\d+) ms)",
       .yield = [](const Match& match) -> std::optional<Event> {
         return Timeout{
             .ran_for = as_duration(match.number(2)), .unnamed = true, .absentees = parse_group_ranks(match[1])};
       },
       .samples = {"RuntimeError: [Rank 0]: Ranks 3, 5 failed to pass monitoredBarrier in 6000 ms",
                   "[Rank 0]: Rank 3 failed to pass monitoredBarrier in 6000 ms"}},
      {.id = "barrier-out-of-time",
       .needle = "timed out in monitoredBarrier",
       .yield = yield_unnamed_timeout,
       .samples = {"Rank 0 timed out in monitoredBarrier after 6000 ms."}},
      {.id = "barrier-reached",
       .needle = "successfully reached monitoredBarrier",
       .regex = R"(Rank (\d+) successfully)",
       .yield = [](const Match& match) -> std::optional<Event> {
         return CommError{
             .remote = true, .peer_closed = true, .reached_barrier_as = as_rank<GroupRank>(match.number(1))};
       },
       .samples = {"Rank 1 successfully reached monitoredBarrier, but received errors while waiting for send/recv from "
                   "rank 0."}},
      {.id = "gloo-peer-closed",
       .needle = "Connection closed by peer",
       .regex = R"(closed by peer \[)",
       .yield = yield_closed,
       .samples = {"RuntimeError: [gloo/transport/tcp/pair.cc:561] Connection closed by peer [127.0.0.1]:22758. This "
                   "is typically"},
       .near_misses = {"upload: Connection closed by peer, retrying"}},
      {.id = "gloo-socket-error",
       .needle = "transport/tcp/pair.cc",
       .regex = R"(Read error|Socket closed|writev|Socket unexpectedly closed)",
       .yield = yield_closed,
       .samples =
           {"RuntimeError: [gloo/transport/tcp/pair.cc:545] Read error [127.0.1.1]:7561: Connection reset by peer."}},
      {.id = "gloo-size-mismatch",
       .needle = "op.preamble.length <= op.nbytes",
       .yield = yield_plain<CallMismatch>,
       .samples =
           {"  what():  [enforce fail at gloo/transport/tcp/pair.cc:464] op.preamble.length <= op.nbytes. 16 vs 12."}},
      {.id = "fingerprint-mismatch",
       .needle = "Detected mismatch between collectives",
       .regex =
           R"(Rank (\d+) is running (?:inconsistent )?collective: CollectiveFingerPrint\((.*?(?:\), but Rank (\d+)|$)))",
       .yield = yield_fingerprint,
       .samples = {"RuntimeError: Detected mismatch between collectives on ranks. Rank 0 is running collective: "
                   "CollectiveFingerPrint(SequenceNumber=49OpType=BARRIER), but Rank 1 is running collective: "
                   "CollectiveFingerPrint(SequenceNumber=0OpType=GATHER)."}},
      {.id = "ddp-models-differ",
       .needle = "DDP expects same model across all ranks",
       .regex = R"(Rank (\d+) has (\d+ params), while rank (\d+) has inconsistent [1-9]\d{0,5} params)",
       .yield = yield_fingerprint,
       .samples = {"RuntimeError: DDP expects same model across all ranks, but Rank 2 has 12 params, while rank 0 has "
                   "inconsistent 10 params."},
       .near_misses = {"DDP expects same model across all ranks, but Rank 2 has 12 params, while rank 0 has "
                       "inconsistent 0 params."}},
  };
}

}  // namespace culprit
