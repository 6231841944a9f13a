#pragma once

#include <cstddef>
#include <functional>

namespace culprit {

/// The cores that this process may run on, which under a scheduler are fewer than the machine has.
unsigned usable_cores();

/// Calls `work` once for each index below `count`, on up to `threads` threads. Rethrows the first exception.
void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work);

}  // namespace culprit
