#include "logs/recurring_lines.hpp"

#include <utility>

namespace culprit {

void RecurringLines::add(Observation observation, std::size_t most_in_burst) {
  // Python flushes its buffered steps as it exits, so the failure itself can look like more than one burst.
  constexpr std::size_t most_bursts = 3;
  if (bursts_.empty() || (!bursts_.back().empty() && bursts_.back().back().steps_so_far != observation.steps_so_far)) {
    bursts_.emplace_back();
  }
  std::vector<Observation>& burst = bursts_.back();
  burst.push_back(std::move(observation));
  if (burst.size() > most_in_burst) {
    const auto dropped = burst.begin() + static_cast<std::ptrdiff_t>(most_in_burst / 2);
    std::prev(dropped)->folded += 1 + dropped->folded;
    burst.erase(dropped);
  }
  if (bursts_.size() > most_bursts) {
    for (const Observation& dropped : bursts_.front()) {
      bursts_[1].front().folded += 1 + dropped.folded;
    }
    bursts_.erase(bursts_.begin());
  }
}

void RecurringLines::withdraw_last(std::uint64_t since) {
  if (!bursts_.empty() && !bursts_.back().empty() && bursts_.back().back().line >= since) {
    bursts_.back().pop_back();
  }
}

}  // namespace culprit
