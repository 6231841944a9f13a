#include "analysis/waits/expected_call.hpp"

#include <algorithm>
#include <span>

namespace culprit {
namespace {

// An earlier round predicts this one if the same operations lead up to both: a whole round of them, or this many.
constexpr std::size_t enough_context = 8;

bool is_alike(const Job& job, const Operation& a, const Operation& b) {
  if (a.group != b.group || a.kind != b.kind || a.peer != b.peer) {
    return false;
  }
  const Call& first = job.call_of(a);
  const Call& second = job.call_of(b);
  const bool sizes_vary = first.name == "all_to_all";
  return a.call == b.call || (sizes_vary && first.name == second.name && first.site == second.site);
}

/// For each distance, how many operations at the end of `past` equal those that lie that far before them.
/// This is the Z-function of the reversed sequence.
std::vector<std::size_t> matching_context(const Job& job, std::span<const Operation> past) {
  const std::size_t size = past.size();
  const auto back = [&](std::size_t index) -> const Operation& { return past[size - 1 - index]; };
  std::vector<std::size_t> lengths(size);
  std::size_t left = 0;
  std::size_t right = 0;
  for (std::size_t distance = 1; distance < size; ++distance) {
    std::size_t& length = lengths[distance];
    length = distance < right ? std::min(right - distance, lengths[distance - left]) : 0;
    while (distance + length < size && is_alike(job, back(length), back(distance + length))) {
      ++length;
    }
    if (distance + length > right) {
      left = distance;
      right = distance + length;
    }
  }
  return lengths;
}

}  // namespace

ExpectedCall find_expected_call(const Job& job, const RankRecord& rank, const Operation& operation) {
  if (!operation.ordered || !rank.dump || rank.dump->traits.filtered) {
    return {};
  }
  const std::span<const Operation> all = rank.operations;
  const auto index = static_cast<std::size_t>(&operation - all.data());
  const std::vector<std::size_t> context = matching_context(job, all.first(index));
  std::size_t best = 0;
  std::size_t best_alike = 0;
  for (std::size_t distance = 1; distance < index; ++distance) {
    if (context[distance] < std::clamp<std::size_t>(distance, 2, enough_context)) {
      continue;
    }
    if (is_alike(job, all[index - distance], operation)) {
      // A match that runs back to the oldest entry might have run further than any other.
      best_alike = std::max(best_alike, distance + context[distance] == index ? index : context[distance]);
    }
    best = best == 0 || context[distance] > context[best] ? distance : best;
  }
  if (best == 0) {
    return {};
  }
  if (best_alike >= context[best]) {
    return {.kind = ExpectedCall::Kind::kept};
  }
  const Operation& expected = all[index - best];
  const bool swapped = best > 1 && is_alike(job, all[index - best + 1], operation) &&
                       (index + 1 == all.size() || is_alike(job, all[index + 1], expected));
  return {.kind = ExpectedCall::Kind::broken, .expected = &expected, .swapped = swapped};
}

}  // namespace culprit
