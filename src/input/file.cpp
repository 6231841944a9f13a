#include "input/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace culprit {
namespace {

constexpr std::uint64_t fetched_ahead = std::uint64_t{2} << 20U;

[[noreturn]] void throw_errno() { throw ReadError("cannot be read: " + std::generic_category().message(errno)); }

// O_NONBLOCK, so that a file swapped for a FIFO since it was listed cannot hang us.
int open_descriptor(const std::filesystem::path& path) {
  return path == "-" ? ::dup(STDIN_FILENO)
                     : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | (is_given_pipe(path) ? 0 : O_NONBLOCK));
}

}  // namespace

bool is_given_pipe(const std::filesystem::path& path) {
  const std::string& name = path.native();
  return name == "-" || name == "/dev/stdin" || name.starts_with("/dev/fd/");
}

std::chrono::sys_seconds last_written(const std::filesystem::path& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0
             ? std::chrono::sys_seconds(std::chrono::seconds(status.st_mtime))
             : std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

File::File(const std::filesystem::path& path, ReadMeter* meter) : descriptor_(open_descriptor(path)), meter_(meter) {
  if (descriptor_ < 0) {
    throw_errno();
  }
  if (struct stat status{}; !is_given_pipe(path) && ::fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode)) {
    size_ = status.st_size;
    ::posix_fadvise(descriptor_, 0, fetched_ahead, POSIX_FADV_WILLNEED);
    if (meter_ != nullptr) {
      std::int64_t known = meter_->last_written;
      while (known < status.st_mtime && !meter_->last_written.compare_exchange_weak(known, status.st_mtime)) {
      }
    }
  }
}

File::~File() {
  ::close(descriptor_);
  if (meter_ != nullptr) {
    meter_->parts_read += ReadMeter::whole_file - parts_of(bytes_read_);
  }
}

Stream File::stream() {
  return Stream([this, position = std::uint64_t{0}](std::span<char> buffer) mutable {
    const std::size_t count = read_some(std::nullopt, buffer);
    position += count;
    if (count == 0) {
      check_end(position);
    }
    return count;
  });
}

std::size_t File::read_at(std::uint64_t offset, std::span<char> buffer) {
  std::size_t filled = 0;
  for (std::size_t count = 1; count > 0 && filled < buffer.size(); filled += count) {
    count = read_some(offset + filled, buffer.subspan(filled));
  }
  if (filled < buffer.size()) {
    check_end(offset + filled);
  }
  return filled;
}

void File::check_end(std::uint64_t position) const {
  // Files in /sys are shorter than their stated size, so only a change of size shows truncation.
  if (struct stat status{};
      position < size_ && ::fstat(descriptor_, &status) == 0 && static_cast<std::uint64_t>(status.st_size) != size_) {
    throw ReadError(std::string(shrank_while_read));
  }
}

std::size_t File::read_some(std::optional<std::uint64_t> offset, std::span<char> buffer) {
  while (true) {
    const ssize_t count = offset ? ::pread(descriptor_, buffer.data(), buffer.size(), static_cast<off_t>(*offset))
                                 : ::read(descriptor_, buffer.data(), buffer.size());
    if (count < 0 && errno != EINTR) {
      throw_errno();
    }
    if (count > 0 && meter_ != nullptr) {
      const std::uint64_t before = bytes_read_.fetch_add(count);
      meter_->parts_read += parts_of(before + count) - parts_of(before);
      meter_->bytes_read += count;
    }
    if (count >= 0) {
      return static_cast<std::size_t>(count);
    }
  }
}

std::uint64_t File::parts_of(std::uint64_t bytes) const {
  return size_ > 0 ? std::min(bytes, *size_) * ReadMeter::whole_file / *size_ : 0;
}

}  // namespace culprit
