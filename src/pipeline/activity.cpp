#include "pipeline/activity.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>

namespace culprit {

ActivityTicker::ActivityTicker(const Options& options) {
  if (!options.on_activity) {
    return;
  }
  thread_ = std::jthread([this, tell = options.on_activity](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    while (!sleeper.wait_for(lock, stop, std::chrono::milliseconds(100), [&] { return stop.stop_requested(); })) {
      const std::uint64_t files = meter_.files;
      const std::uint64_t jobs = meter_.jobs;
      const auto all_parts =
          static_cast<double>(std::max<std::uint64_t>(jobs > 0 ? jobs : files, 1) * ReadMeter::whole_file);
      tell({files, meter_.bytes_read, std::min(1.0, static_cast<double>(meter_.parts_read) / all_parts), jobs});
    }
  });
}

}  // namespace culprit
