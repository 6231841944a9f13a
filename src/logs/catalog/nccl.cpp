// NCCL's own lines. Its last warning also appears in PyTorch's "Last error:" text, there without NCCL's line prefix.
#include <charconv>

#include "logs/pattern.hpp"

namespace culprit {
namespace {

std::optional<Event> yield_communicator(const Match& match) {
  const auto rank = as_rank<GroupRank>(match.number(1));
  const std::optional<int> size = as_size(match.number(2));
  if (!rank || !size || index_of(*rank) >= *size || match.line->frame != Frame::nccl) {
    return std::nullopt;
  }
  Communicator communicator{*rank, *size, parse_bus_id(match[4])};
  communicator.gpu_index = as_index(match.number(3));
  return communicator;
}

/// "NCCL INFO AllReduce: opCount 1c ...". A log can be made of these, so they are read without a regex.
std::optional<Event> yield_launched(const Match& match) {
  Cursor at(match.line->body);
  const std::optional<std::string_view> name = at.skip("NCCL INFO ") ? at.take_until(": opCount ", 24) : std::nullopt;
  const std::string_view digits = at.take_while(is_word).substr(0, 10);
  std::int64_t count = 0;
  if (!name || std::from_chars(digits.data(), digits.data() + digits.size(), count, 16).ec != std::errc()) {
    return std::nullopt;
  }
  return Launched{std::string(*name), count};
}

std::optional<Event> yield_unanswered(const Match& match) { return PeerError{.address = clip(match[1], 100)}; }

std::optional<Event> yield_remote_closed(const Match& match) {
  return PeerError{.address = clip(match[1], 100), .closed = true};
}

std::optional<Event> yield_address(const Match& match) { return HostAddress{clip(match[1], 100)}; }

}  // namespace

std::vector<Pattern> nccl_patterns() {
  constexpr std::string_view communicator =
      R"(comm \S+ rank (\d+) nranks (\d+) (?:cudaDev \d+ (?:nvmlDev (\d+) )?busId (\w+))?)";
  return {
      {.id = "communicator",
       .needle = " - Init START",
       .regex = communicator,
       .yield = yield_communicator,
       .frequency = Frequency::repeated,
       .samples = {"node2:22039:22039 [0] NCCL INFO [Rank 4] ncclCommInitRankConfig comm 0x557a48029600 rank 4 nranks "
                   "8 cudaDev 0 nvmlDev 0 busId 7000 commId 0x917b59c918e6f9ed - Init START"}},
      {.id = "communicator-complete",
       .needle = "- Init COMPLETE",
       .regex = communicator,
       .yield = yield_communicator,
       .frequency = Frequency::repeated,
       .samples = {"node2:41:131 [0] NCCL INFO comm 0x8524645 rank 1 nranks 4 cudaDev 0 busId 1b000 - Init COMPLETE"},
       .near_misses = {"node2:41:131 [0] NCCL INFO comm 0x85 rank 1 nranks 0 cudaDev 0 busId 1b000 - Init COMPLETE"}},
      {.id = "collective-launched",
       .needle = ": opCount ",
       .yield = yield_launched,
       .frequency = Frequency::progress,
       .samples = {"node2:41:41 [1] NCCL INFO AllReduce: opCount 1c sendbuff 0x7f96 recvbuff 0x7f96 count 8388608"},
       .near_misses = {"AllReduce: opCount 1c"}},
      {.id = "bootstrap-address",
       .needle = "INFO Bootstrap",
       .regex = R"(Bootstrap ?: Using [^:]+:(\S+)<\d+>)",
       .yield = yield_address,
       .frequency = Frequency::repeated,
       .samples = {"node2:41:41 [0] NCCL INFO Bootstrap : Using eth0:10.233.65.26<0>",
                   "node2:41:41 [0] NCCL INFO Bootstrap: Using eth0:127.0.1.2<0>"}},
      {.id = "infiniband-address",
       .needle = "NET/IB : Using ",
       .regex = R"(OOB [^:]+:(\S+)<\d+>)",
       .yield = yield_address,
       .frequency = Frequency::repeated,
       .samples = {"node2:41:41 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB [RO]; OOB ib0:10.1.0.7<0>"}},
      {.id = "infiniband-completion-error",
       .needle = "Got completion from peer ",
       .regex = R"(from peer (\S+)<\d+> with)",
       .yield = yield_unanswered,
       .frequency = Frequency::repeated,
       .samples = {"NET/IB: Got completion from peer 127.0.1.2<41877> with status=12 opcode=0 len=0 vendor err 129",
                   "NET/IB : Got completion from peer 10.1.0.7<4187> with error 12, opcode 0, len 0, vendor err 129"}},
      {.id = "efa-completion-error",
       .needle = "completed with error",
       .regex = R"(NET/OFI (?:Request|Remote write))",
       .yield = yield_unanswered,
       .frequency = Frequency::repeated,
       .samples = {"NET/OFI Request 0x7f3c completed with error. RC: 103. Error: Unresponsive receiver."},
       .near_misses = {"upload completed with errors"}},
      {.id = "nccl-size-mismatch",
       .needle = "collective mismatch error, local size",
       .yield = yield_plain<CallMismatch>,
       .frequency = Frequency::repeated,
       .samples = {"NET/IB : req 0/1 tag 7 peer 10.1.0.7<4187> collective mismatch error, local size 1048576 remote "
                   "size 524288"}},
      {.id = "port-down",
       .needle = ": port error",
       .regex = R"(NET/IB ?:.* async .*event)",
       .yield = yield_plain<PortDown>,
       .frequency = Frequency::repeated,
       .samples = {"NET/IB : Got async event : port error", "NET/IB : mlx5_2:1 Got async error event: port error"},
       .near_misses = {"NET/IB : Got async event : port active"}},
      {.id = "peer-closed",
       .needle = "Connection closed by remote peer ",
       .regex = R"(remote peer (\S+)<\d+>)",
       .yield = yield_remote_closed,
       .frequency = Frequency::repeated,
       .samples = {"socketProgress: Connection closed by remote peer gpu-node-02<38991>"},
       .near_misses = {"[Service thread] Connection closed by localRank 3"}},
      {.id = "peer-unreachable",
       .needle = "socketStartConnect: Connect to ",
       .regex = R"(Connect to (\S+)<\d+> failed)",
       .yield =
           [](const Match& match) {
             return contains(match.line->body, "refused") ? yield_remote_closed(match) : yield_unanswered(match);
           },
       .frequency = Frequency::repeated,
       .samples = {"socketStartConnect: Connect to 172.17.0.1<41877> failed : No route to host"}},
      {.id = "last-error",
       .needle = "Last error:",
       .regex = R"(Last error:\s*$)",
       .heralds = Heralds::true_error,
       .samples = {"Last error:"},
       .near_misses = {"Upload failed. Last error: timeout"}},
      {.id = "peer-reset",
       .needle = "Call to recv from ",
       .regex = R"(recv from (\S+)<\d+> failed)",
       .yield = yield_remote_closed,
       .frequency = Frequency::repeated,
       .samples = {"socketProgressOpt: Call to recv from 10.1.0.7<38991> failed : Connection reset by peer"}},
  };
}

}  // namespace culprit
