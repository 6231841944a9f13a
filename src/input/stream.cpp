#include "input/stream.hpp"

#include <algorithm>

namespace culprit {

Stream Stream::over(std::string_view bytes) {
  return Stream([bytes](std::span<char> buffer) mutable {
    const std::size_t count = bytes.copy(buffer.data(), buffer.size());
    bytes.remove_prefix(count);
    return count;
  });
}

std::string_view Stream::peek(std::size_t count) {
  if (const std::size_t held = ahead_.size(); held < count) {
    ahead_.resize(count);
    ahead_.resize(held + fill(std::span(ahead_).subspan(held)));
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

std::optional<std::string_view> Stream::read_rest(std::string& buffer, std::size_t limit) {
  constexpr std::size_t least_growth = std::size_t{64} << 10U;
  for (std::size_t held = 0; held <= limit;) {
    if (held == buffer.size()) {
      const std::size_t size = std::min(limit + 1, held + std::max(least_growth, held / 8));
      // Room that is only reserved costs nothing, but each move copies the bytes to pages that must be faulted in.
      buffer.reserve(size <= buffer.capacity() ? size : std::min(limit + 1, 8 * size));
      buffer.resize(size);
    }
    const std::size_t count = read(std::span(buffer).subspan(held));
    if (count == 0) {
      return std::string_view(buffer).substr(0, held);
    }
    held += count;
  }
  return std::nullopt;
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
