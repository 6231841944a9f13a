#include "input/stream.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>

namespace culprit {
namespace {

[[noreturn]] void throw_errno() { throw ReadError("cannot be read: " + std::generic_category().message(errno)); }

class File {
 public:
  // O_NONBLOCK, so that a file swapped for a FIFO since it was listed cannot hang us.
  explicit File(const std::filesystem::path& path)
      : descriptor_(path == "-" ? ::dup(STDIN_FILENO)
                                : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | (is_given_pipe(path) ? 0 : O_NONBLOCK))) {
    if (descriptor_ < 0) {
      throw_errno();
    }
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { ::close(descriptor_); }

  std::size_t read(std::span<char> buffer) const {
    while (true) {
      const ssize_t count = ::read(descriptor_, buffer.data(), buffer.size());
      if (count >= 0) {
        return static_cast<std::size_t>(count);
      }
      if (errno != EINTR) {
        throw_errno();
      }
    }
  }

 private:
  int descriptor_;
};

}  // namespace

bool is_given_pipe(const std::filesystem::path& path) {
  return path == "-" || path == "/dev/stdin" || path.native().starts_with("/dev/fd/");
}

Stream Stream::open(const std::filesystem::path& path) {
  return Stream([file = std::make_shared<File>(path)](std::span<char> buffer) { return file->read(buffer); });
}

Stream Stream::over(std::string_view bytes) {
  return Stream([bytes](std::span<char> buffer) mutable {
    const std::size_t count = bytes.copy(buffer.data(), buffer.size());
    bytes.remove_prefix(count);
    return count;
  });
}

std::string_view Stream::peek(std::size_t count) {
  if (const std::size_t held = ahead_.size(); held < count) {
    std::string more(count - held, '\0');
    more.resize(fill(more));
    ahead_ += more;
  }
  if (ahead_.empty() && error_) {
    throw ReadError(*error_);
  }
  return std::string_view(ahead_).substr(0, count);
}

std::size_t Stream::read(std::span<char> buffer) {
  const std::size_t held = ahead_.copy(buffer.data(), buffer.size());
  ahead_.erase(0, held);
  const std::size_t count = held + fill(buffer.subspan(held));
  if (count == 0 && error_) {
    throw ReadError(*error_);
  }
  return count;
}

bool Stream::read_rest(std::string& bytes, std::size_t limit) {
  constexpr std::size_t step = std::size_t{64} << 10U;
  bytes.clear();
  while (bytes.size() <= limit) {
    const std::size_t held = bytes.size();
    bytes.resize(held + step);
    const std::size_t count = read(std::span(bytes).subspan(held));
    bytes.resize(held + count);
    if (count == 0) {
      return true;
    }
  }
  return false;
}

std::size_t Stream::fill(std::span<char> buffer) {
  std::size_t filled = 0;
  try {
    while (!ended_ && filled < buffer.size()) {
      const std::size_t count = reader_(buffer.subspan(filled));
      ended_ = count == 0;
      filled += count;
    }
  } catch (const ReadError& error) {
    ended_ = true;
    error_ = error.what();
  }
  return filled;
}

}  // namespace culprit
