#include "util/parallel.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <future>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <vector>

namespace culprit {
namespace {

/// A bounded queue of indexes. Once it is closed, no call blocks.
class Handover {
 public:
  explicit Handover(std::size_t capacity) : capacity_(capacity) {}

  void give(std::size_t index) {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [&] { return closed_ || queue_.size() < capacity_; });
    queue_.push_back(index);
    has_item_.notify_one();
  }

  std::optional<std::size_t> take() {
    std::unique_lock lock(mutex_);
    has_item_.wait(lock, [&] { return closed_ || !queue_.empty(); });
    if (closed_) {
      return std::nullopt;
    }
    const std::size_t index = queue_.front();
    queue_.pop_front();
    // Waking a thread costs more than opening a cached file does, so one that is woken should find room for many.
    if (queue_.size() <= capacity_ / 2) {
      has_room_.notify_one();
    }
    return index;
  }

  bool is_closed() const { return closed_; }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    has_room_.notify_all();
    has_item_.notify_all();
  }

 private:
  std::size_t capacity_;
  std::mutex mutex_;
  std::condition_variable has_room_;
  std::condition_variable has_item_;
  std::deque<std::size_t> queue_;
  std::atomic<bool> closed_ = false;
};

/// Each thread reserves tens of megabytes of address space for its stack and its heap. Under `ulimit -v`, which login
/// nodes and some schedulers set, too many would leave none for the job's data.
std::size_t affordable_threads() {
  constexpr rlim_t share_of_a_thread = rlim_t{512} << 20U;
  rlimit address_space{};
  return getrlimit(RLIMIT_AS, &address_space) == 0 ? address_space.rlim_cur / share_of_a_thread : SIZE_MAX;
}

}  // namespace

unsigned usable_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    return static_cast<unsigned>(CPU_COUNT(&allowed));
  }
#endif
  return std::max(1U, std::thread::hardware_concurrency());
}

void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::exception_ptr failure;
  std::mutex failure_mutex;
  const auto drain = [&] {
    try {
      for (std::size_t index = next++; index < count; index = next++) {
        work(index);
      }
    } catch (...) {
      next = count;
      const std::lock_guard lock(failure_mutex);
      if (!failure) {
        failure = std::current_exception();
      }
    }
  };
  {
    std::vector<std::jthread> helpers;
    const std::size_t wanted = std::min({std::size_t{threads}, count, affordable_threads()});
    for (std::size_t i = 1; i < wanted; ++i) {
      try {
        helpers.emplace_back(drain);
      } catch (const std::system_error&) {
        break;  // A login node may allow a user only a few threads.
      }
    }
    drain();
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

void parallel_batches(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work) {
  constexpr std::size_t batch = 512;
  parallel_for((count + batch - 1) / batch, threads, [&](std::size_t number) {
    for (std::size_t index = number * batch; index < std::min(count, (number + 1) * batch); ++index) {
      work(index);
    }
  });
}

void parallel_stages(std::size_t count, unsigned waiters, const std::function<void(std::size_t)>& prepare,
                     unsigned threads, const std::function<void(std::size_t)>& work) {
  Handover handover(waiters + threads);
  // Whatever ends one stage early, even a lack of memory in the queue, the other must not wait for it.
  const auto run_stage = [&](unsigned stage_threads, const auto& step) {
    try {
      parallel_for(count, stage_threads, step);
    } catch (...) {
      handover.close();
      throw;
    }
  };
  std::future<void> preparing = std::async(std::launch::async, [&] {
    run_stage(waiters, [&](std::size_t index) {
      if (!handover.is_closed()) {
        prepare(index);
        handover.give(index);
      }
    });
  });
  run_stage(threads, [&](std::size_t) {
    if (const std::optional<std::size_t> prepared = handover.take()) {
      work(*prepared);
    }
  });
  preparing.get();
}

}  // namespace culprit
