#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <type_traits>
#include <vector>

namespace culprit {

/// The cores that this process may run on, which under a scheduler are fewer than the machine has.
unsigned usable_cores();

/// Calls `work` once for each index below `count`, on up to `threads` threads. Rethrows the first exception.
void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work);

/// The same for work of a few microseconds each. A thread takes hundreds of indexes at a time, so a small count starts
/// no thread.
void parallel_batches(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work);

/// Calls `work` on each item, in batches.
template <typename Items, typename Work>
void parallel_each(Items& items, unsigned threads, Work work) {
  parallel_batches(items.size(), threads, [&](std::size_t index) { work(items[index]); });
}

/// What `work` returns for each item, in the items' order.
template <typename Items, typename Work>
auto parallel_transformed(Items& items, unsigned threads, Work work) {
  using Result = decltype(work(items[0]));
  static_assert(!std::is_same_v<Result, bool>, "the items of a vector<bool> share their bytes");
  std::vector<Result> results(items.size());
  parallel_batches(items.size(), threads, [&](std::size_t index) { results[index] = work(items[index]); });
  return results;
}

template <typename Items, typename Predicate>
bool parallel_any(const Items& items, unsigned threads, Predicate holds) {
  std::atomic<bool> found = false;
  parallel_each(items, threads, [&](const auto& item) {
    if (!found && holds(item)) {
      found = true;
    }
  });
  return found;
}

/// Two stages for work that first waits and then computes: `prepare` runs on `waiters` threads, a bounded way ahead of
/// `work`, which takes each index as soon as it is prepared. Rethrows the first exception.
void parallel_stages(std::size_t count, unsigned waiters, const std::function<void(std::size_t)>& prepare,
                     unsigned threads, const std::function<void(std::size_t)>& work);

}  // namespace culprit
