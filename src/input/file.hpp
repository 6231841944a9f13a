#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>

#include "input/stream.hpp"

namespace culprit {

/// Enough requests at once that a network file system's latency does not add up.
constexpr unsigned requests_in_flight = 32;

/// How much of all the input has been read. Sizes are not known before a file is opened, so each file counts the same.
struct ReadMeter {
  static constexpr std::uint64_t whole_file = std::uint64_t{1} << 20U;

  std::atomic<std::uint64_t> files = 0;
  std::atomic<std::uint64_t> parts_read = 0;  ///< Progress, where `whole_file` units make one file.
  std::atomic<std::uint64_t> bytes_read = 0;
  std::atomic<std::uint64_t> jobs = 0;         ///< With several jobs, progress counts jobs instead of files.
  std::atomic<std::int64_t> last_written = 0;  ///< The newest file's time, in seconds since 1970.
};

/// The ReadError of a file that was truncated under the reader, as by logrotate's `copytruncate` or a restart.
constexpr std::string_view shrank_while_read = "shrank while it was read";

/// Whether the path is standard input, or a pipe that the shell made for this command.
bool is_given_pipe(const std::filesystem::path& path);

/// When the file was last written; now, if that cannot be told.
std::chrono::sys_seconds last_written(const std::filesystem::path& path);

/// An open file. It is not mapped: a log that is truncated under the reader would end the process.
class File {
 public:
  /// "-" is standard input. Throws ReadError.
  explicit File(const std::filesystem::path& path, ReadMeter* meter = nullptr);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  /// As it was when the file was opened; nothing for a pipe, which can only be read through stream().
  std::optional<std::uint64_t> size() const { return size_; }

  /// The bytes in order. The file must outlive the stream.
  Stream stream();

  /// Fills the buffer unless the file ends first. Safe on several threads at once. Throws ReadError.
  std::size_t read_at(std::uint64_t offset, std::span<char> buffer);

 private:
  std::size_t read_some(std::optional<std::uint64_t> offset, std::span<char> buffer);
  void check_end(std::uint64_t position) const;
  std::uint64_t parts_of(std::uint64_t bytes) const;

  int descriptor_;
  std::optional<std::uint64_t> size_;
  ReadMeter* meter_;
  std::atomic<std::uint64_t> bytes_read_ = 0;
};

}  // namespace culprit
