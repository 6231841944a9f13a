// DeepEP's kernels, which print with no label, and count ranks within the expert-parallel group.
// The errors that its host side raises are signatures.
#include "logs/pattern.hpp"

namespace culprit {

std::vector<Pattern> deepep_patterns() {
  return {
      {.id = "deepep-barrier",
       .needle = "DeepEP timeout check failed: ",
       .regex = R"(rank = (\d+), thread = (\d+), value = (-?\d+))",
       .yield = [](const Match& match) -> std::optional<Event> {
         // There is a line for each peer, and the value is 0 for those that arrived.
         return KernelTimeout{as_rank<GroupRank>(match.number(1)),
                              match.number(3) > 0 ? as_rank<GroupRank>(match.number(2)) : std::nullopt};
       },
       .samples = {"DeepEP timeout check failed: rank = 0, thread = 3, value = 1024)",
                   "DeepEP timeout check failed: rank = 0, thread = 1, value = 0)"}},
      {.id = "deepep-timeout",
       .needle = "DeepEP timeout for ",
       .regex = R"(, rank (\d+)(?:.*, (?:src|dst)_rank (\d+))?)",
       .yield = [](const Match& match) -> std::optional<Event> {
         return KernelTimeout{as_rank<GroupRank>(match.number(1)), as_rank<GroupRank>(match.number(2))};
       },
       .samples = {"Warning: DeepEP timeout for dispatch receive, rank 0, local_expert_idx 0, src_rank 6",
                   "Warning: DeepEP timeout for barrier, rank 0, dst_rank 6",
                   "DeepEP timeout for combine receivers, rank 2, responsible_channel = 4"}},
      // These name the next hop, which may itself be waiting.
      {.id = "deepep-hop-timeout",
       .needle = "DeepEP ",
       .regex = R"(DeepEP [\w ]{1,40} timeout(?:,| \())",
       .yield = yield_plain<KernelTimeout>,
       .frequency = Frequency::routine,
       .rare_forms = {"DeepEP dispatch ", "DeepEP combine ", "DeepEP NVLink ", "DeepEP Gin barrier", "DeepEP notify",
                      "DeepEP hybrid ", "DeepEP PP send", "DeepEP PP recv"},
       .samples = {"DeepEP dispatch forwarder timeout (RDMA meta), channel: 3, RDMA: 0, nvl: 2, src RDMA lane: 1",
                   "DeepEP NVLink barrier timeout, tag: 4, nvl: 1"},
       .near_misses = {"DeepEP buffer created, timeout=100"}},
  };
}

}  // namespace culprit
