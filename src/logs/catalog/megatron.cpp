// Megatron-LM. The messages of its result checks name the rank and the node. The errors themselves are signatures.
#include "logs/pattern.hpp"

namespace culprit {
namespace {

std::optional<Event> yield_place(const Match& match) {
  return Identity{.rank = as_rank(match.number(1)), .host = clip(match[2], 100)};
}

}  // namespace

std::vector<Pattern> megatron_patterns() {
  return {
      {.id = "megatron-check",
       .needle = ", iteration ",
       .regex = R"(Rank (\d+), node ([\w.-]+), device \d+, iteration )",
       .yield = yield_place,
       .samples = {"RuntimeError: Rank 5, node gpu-17, device 5, iteration 12: Unexpected result nan (message='found "
                   "NaN in local forward loss calculation')",
                   "Rank 11, node gpu-02, device 3, iteration #18234: Possible transient error!!"}},
      {.id = "megatron-nan-assertion",
       .needle = ": found NaN in local ",
       .regex = R"(Rank (\d+): found NaN.*node: ([\w.-]*\w))",
       .yield = yield_place,
       .samples = {"AssertionError: Rank 5: found NaN in local forward loss calculation. Device: 5, node: gpu-17"}},
  };
}

}  // namespace culprit
