#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <thread>
#include <vector>

#include "input/stream.hpp"

namespace culprit {

/// Reads a stream in chunks of one size, and lends them out without a copy. It can read ahead on a thread of its own,
/// so that a file is unpacked while the part before is being used.
class ChunkReader {
 public:
  struct Layout {
    std::size_t chunk_size = 0;
    std::size_t chunks_kept = 1;  ///< How many of the chunks that were lent last stay valid.
  };

  /// Nothing else may read `source` while this lives.
  ChunkReader(Stream& source, Layout layout, bool reads_ahead);
  ChunkReader(const ChunkReader&) = delete;
  ChunkReader& operator=(const ChunkReader&) = delete;
  ~ChunkReader();

  /// Only the last chunk is short, and after it the chunks are empty. If the stream failed, throws its error instead of
  /// returning an empty chunk.
  std::string_view next();

 private:
  struct Chunk {
    std::unique_ptr<char[]> bytes;  // NOLINT(modernize-avoid-c-arrays): a vector would fill them with zeros.
    std::size_t size = 0;
  };

  std::size_t fill(Chunk& chunk);
  void fill_ahead();

  Stream& source_;
  Layout layout_;
  std::vector<Chunk> ring_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t filled_ = 0;  ///< The number of chunks filled so far.
  std::size_t lent_ = 0;
  bool has_ended_ = false;
  bool is_abandoned_ = false;
  std::exception_ptr error_;
  std::jthread thread_;  ///< Last, so that it is joined before the rest goes.
};

/// The same bytes and errors as `source`, which another thread reads ahead. `source` must outlive the result.
Stream read_ahead(Stream& source);

}  // namespace culprit
