// PyTorch's key-value store and its sockets, used for the job's rendezvous and to set up each communicator.
#include "logs/pattern.hpp"

namespace culprit {
namespace {

std::optional<Event> yield_with_world_size(const Match& match) { return SetupTimeout{as_size(match.number(1))}; }

}  // namespace

std::vector<Pattern> store_patterns() {
  return {
      {.id = "unique-id-wait",
       .needle = "is setting up NCCL communicator and retr",
       .yield = yield_plain<SetupTimeout>,
       .samples = {"torch.distributed.DistBackendError: [1] is setting up NCCL communicator and retrieving "
                   "ncclUniqueId from [0] via c10d key-value store by key '0', but store->get('0') got error: wait "
                   "timeout after 10000ms, keys: /default_pg/0//cuda//0"}},
      {.id = "clients-missing",
       .needle = "waiting for clients. ",
       .regex = R"(\d+/(\d+) clients joined)",
       .yield = yield_with_world_size,
       .samples = {"torch.distributed.DistStoreError: Timed out after 11 seconds waiting for clients. 3/4 clients "
                   "joined."}},
      {.id = "store-barrier-timeout",
       .needle = "Timed out initializing process group",
       .regex = R"(world_size=(\d+))",
       .yield = yield_with_world_size,
       .samples = {"RuntimeError: Timed out initializing process group in store based barrier on rank: 1, for key: "
                   "store_based_barrier_key:1 (world_size=4, worker_count=3, timeout=0:30:00)"}},
      {.id = "store-wait-timeout",
       .needle = "Error: wait timeout after ",
       .regex = R"(keys: /default_pg/0//cpu//\d+/(\d+)$|$)",
       .yield = [](const Match& match) -> std::optional<Event> {
         return SetupTimeout{.awaited = as_rank(match.number(1))};
       },
       .samples = {"torch.distributed.DistStoreError: wait timeout after 600000ms, keys: /default_pg/0//cpu//0/3"}},
      {.id = "store-wait-timeout-to-2.4",
       .needle = "Error: Socket Timeout",
       .yield = yield_plain<SetupTimeout>,
       .samples = {"RuntimeError: Socket Timeout"}},
      {.id = "store-unreachable",
       .needle = "The client socket has timed out after",
       .yield = yield_plain<SetupTimeout>,
       .frequency = Frequency::repeated,
       .samples = {"torch.distributed.DistNetworkError: The client socket has timed out after 600s while trying to "
                   "connect to (node1, 29500)."},
       .near_misses = {"[c10d] The client socket has failed to connect to [localhost]:29500 (errno: 99)."}},
      {.id = "communicator-timeout",
       .needle = "NCCL timeout in",
       .yield = yield_plain<SetupTimeout>,
       .samples = {"torch.distributed.DistBackendError: NCCL timeout in communicator initialization."}},
      {.id = "store-lost",
       .needle = "flag on TCPStore, (maybe",
       .yield = yield_plain<StoreLost>,
       .frequency = Frequency::repeated,
       .samples = {R"(Failed to check the "should dump" flag on TCPStore, (maybe TCPStore server has shut down too )"
                   "early), with error: Broken pipe"}},
      {.id = "store-connection-lost",
       .needle = " failed on SocketImpl(",
       .regex = R"(remote=\[([^\]]+)\])",
       .yield = [](const Match& match) -> std::optional<Event> { return StoreLost{clip(match[1], 100)}; },
       .frequency = Frequency::repeated,
       .samples = {"[c10d] recvValue failed on SocketImpl(fd=4, addr=[node-02]:50402, remote=[node-01]:29400): "
                   "Connection reset by peer"}},
      {.id = "store-lost-2.14",
       .needle = "TCPStore check for dump key",
       .yield = yield_plain<StoreLost>,
       .frequency = Frequency::repeated,
       .samples = {R"(TCPStore check for dump key "exception_dump" failed (store unavailable, not absent key).)"}},
  };
}

}  // namespace culprit
