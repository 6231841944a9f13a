#include "live/run/log_saver.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <system_error>
#include <thread>
#include <utility>

#include "live/run/process.hpp"

namespace culprit {

LogSaver::LogSaver(std::filesystem::path file, std::atomic<int>& error) : file_(std::move(file)), error_(error) {
  try {
    std::thread([this] { write_forever(); }).detach();
    has_thread_ = true;
  } catch (const std::system_error& refusal) {
    error_ = refusal.code().value();
  }
}

void LogSaver::add(std::string_view bytes) {
  // Hours of an ordinary job's output, and little of a node's memory.
  constexpr std::size_t most_waiting = std::size_t{64} << 20U;
  const std::lock_guard lock(mutex_);
  if (waiting_.size() > most_waiting) {
    error_ = ENOBUFS;
  } else if (has_thread_) {
    waiting_ += bytes;
    changed_.notify_all();
  }
}

void LogSaver::flush() {
  constexpr std::chrono::seconds patience(30);
  std::unique_lock lock(mutex_);
  wants_flush_ = true;
  changed_.notify_all();
  if (has_thread_ && !changed_.wait_for(lock, patience, [this] { return !wants_flush_ && !is_writing_; })) {
    error_ = ETIMEDOUT;
  }
}

void LogSaver::write_forever() {
  const Descriptor file(::open(file_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  const int open_error = file.is_open() ? 0 : errno;
  std::unique_lock lock(mutex_);
  while (true) {
    is_writing_ = false;
    changed_.notify_all();
    changed_.wait(lock, [this] { return !waiting_.empty() || wants_flush_; });
    const std::string bytes = std::exchange(waiting_, {});
    const bool flushes = std::exchange(wants_flush_, false);
    is_writing_ = true;
    lock.unlock();
    int error = file.is_open() ? write_all(file.get(), bytes) : open_error;
    // NFS shows the bytes to other nodes, and reports a full disk, only when a descriptor is closed.
    if (error == 0 && flushes && ::close(::dup(file.get())) != 0) {
      error = errno;
    }
    if (error != 0) {
      error_ = error;
    }
    lock.lock();
  }
}

}  // namespace culprit
