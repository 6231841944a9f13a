#pragma once

#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <string>
#include <string_view>

namespace culprit {

/// Appends to a file from a thread of its own, so that a disk that is slow, hung or full never holds the job up. The
/// thread may be stuck for good, so a saver is never destroyed: its process exits.
class LogSaver {
 public:
  /// `error` gets an errno once any bytes are lost.
  LogSaver(std::filesystem::path file, std::atomic<int>& error);

  /// Never waits for the disk.
  void add(std::string_view bytes);

  /// Waits, for a limited time, until all is written.
  void flush();

 private:
  [[noreturn]] void write_forever();

  std::filesystem::path file_;
  std::atomic<int>& error_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::string waiting_;
  bool wants_flush_ = false;
  bool is_writing_ = false;
  bool has_thread_ = false;
};

}  // namespace culprit
