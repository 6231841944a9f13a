#pragma once

#include <cstddef>
#include <functional>

namespace culprit {

/// The cores that this process may run on, which under a scheduler are fewer than the machine has.
unsigned usable_cores();

/// Calls `work` once for each index below `count`, on up to `threads` threads. Rethrows the first exception.
void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work);

/// The same for work of a few microseconds each. A thread takes hundreds of indexes at a time, so a small count starts
/// no thread.
void parallel_batches(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work);

/// Two stages for work that first waits and then computes: `prepare` runs on `waiters` threads, a bounded way ahead of
/// `work`, which takes each index as soon as it is prepared. Rethrows the first exception.
void parallel_stages(std::size_t count, unsigned waiters, const std::function<void(std::size_t)>& prepare,
                     unsigned threads, const std::function<void(std::size_t)>& work);

}  // namespace culprit
