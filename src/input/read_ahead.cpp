#include "input/read_ahead.hpp"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>

namespace culprit {
namespace {

class ReadAhead {
 public:
  explicit ReadAhead(Stream& source) : source_(source), thread_([this] { fill_chunks(); }) {}
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;

  ~ReadAhead() {
    update([&] { is_abandoned_ = true; });
  }

  std::size_t read(std::span<char> buffer) {
    if (unread_.empty() && !take_chunk()) {
      return 0;
    }
    const std::size_t count = unread_.copy(buffer.data(), buffer.size());
    unread_.remove_prefix(count);
    if (unread_.empty()) {
      update([&] { ++used_; });
    }
    return count;
  }

 private:
  struct Chunk {
    std::array<char, std::size_t{256} << 10U> bytes;
    std::size_t size;
  };

  template <typename Change>
  void update(Change change) {
    const std::lock_guard lock(mutex_);
    change();
    changed_.notify_one();
  }

  bool take_chunk() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return used_ < filled_ || has_ended_; });
    if (used_ == filled_) {
      if (error_) {
        std::rethrow_exception(error_);
      }
      return false;
    }
    const Chunk& chunk = chunks_.at(used_ % chunks_.size());
    unread_ = {chunk.bytes.data(), chunk.size};
    return true;
  }

  bool wait_for_room() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return filled_ - used_ < chunks_.size() || is_abandoned_; });
    return !is_abandoned_;
  }

  void fill_chunks() {
    try {
      while (wait_for_room()) {
        Chunk& chunk = chunks_.at(filled_ % chunks_.size());
        chunk.size = source_.read(chunk.bytes);
        if (chunk.size == 0) {
          break;
        }
        update([&] { ++filled_; });
      }
    } catch (...) {
      error_ = std::current_exception();
    }
    update([&] { has_ended_ = true; });
  }

  Stream& source_;
  std::array<Chunk, 16> chunks_{};
  std::string_view unread_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t filled_ = 0;  ///< Chunks, in all.
  std::size_t used_ = 0;
  bool has_ended_ = false;
  bool is_abandoned_ = false;
  std::exception_ptr error_;
  std::jthread thread_;  ///< Last, so that it starts after the rest and is joined before it goes.
};

}  // namespace

Stream read_ahead(Stream& source) {
  try {
    return Stream(
        [ahead = std::make_shared<ReadAhead>(source)](std::span<char> buffer) { return ahead->read(buffer); });
  } catch (const std::system_error&) {
    // A login node may allow a user only a few threads.
    return Stream([&source](std::span<char> buffer) { return source.read(buffer); });
  }
}

}  // namespace culprit
