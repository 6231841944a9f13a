#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace culprit {

/// A file cannot be read any further. The message completes "the file ...".
class ReadError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Bytes that are read once, from the front, with a look ahead. An error is thrown, as ReadError, only once the bytes
/// before it have been read.
class Stream {
 public:
  /// Fills some of the buffer and says how much; 0 means the end.
  using Reader = std::function<std::size_t(std::span<char>)>;

  explicit Stream(Reader reader) : reader_(std::move(reader)) {}

  /// The bytes must outlive the stream.
  static Stream over(std::string_view bytes);

  /// The next `count` bytes, or all that are left. They stay unread, and valid until the next call.
  std::string_view peek(std::size_t count);

  /// Fills the buffer, unless the stream ends or fails first.
  std::size_t read(std::span<char> buffer);

  /// The rest of the stream, at the front of `buffer`, which only grows. Nothing if that is more than `limit` bytes.
  std::optional<std::string_view> read_rest(std::string& buffer, std::size_t limit);

 private:
  std::size_t fill(std::span<char> buffer);

  Reader reader_;
  std::string ahead_;
  bool ended_ = false;
  std::optional<std::string> error_;
};

}  // namespace culprit
