#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "input/stream.hpp"

namespace culprit {

/// Whether these first bytes begin gzip, zstd, xz or bzip2 data.
bool is_compressed(std::string_view head);

/// Whether they begin a tar or zip archive.
bool is_archive(std::string_view head);

/// Stops data that expands far more than any log does. One guard covers a file and all that is nested in it.
class ExpansionGuard {
 public:
  explicit ExpansionGuard(std::uint64_t ratio) : ratio_(ratio) {}

  /// The same bytes, counted as the input. The guard must outlive both streams.
  Stream count_input(Stream& stream);

  /// Throws ReadError past the limit.
  void count_output(std::size_t bytes);

 private:
  std::uint64_t ratio_;
  // One layer may be read ahead on another thread.
  std::atomic<std::uint64_t> input_ = 0;
  std::atomic<std::uint64_t> output_ = 0;
};

struct Decompressed {
  Stream stream;
  std::uint64_t layers = 0;  ///< libarchive removes layers of one format together. 0 if the header was invalid.
};

/// Thrown when there are more layers of one compression format than libarchive removes.
class TooManyLayers : public ReadError {
 public:
  static constexpr std::uint64_t most = 24;

  using ReadError::ReadError;
};

/// The bytes that `packed`, which must outlive the result, decompresses to. Throws ReadError.
Decompressed decompress(Stream& packed, ExpansionGuard& guard);

struct Member {
  std::string name;
  std::optional<std::string> link_target;  ///< A hard link has no bytes: they came earlier, under this name.
};

/// Hands on each regular file of the archive in turn. Nothing is unpacked to disk. Throws ReadError.
void for_each_member(Stream& archive, ExpansionGuard& guard, const std::function<void(const Member&, Stream&)>& visit);

}  // namespace culprit
