#include "input/chunk_reader.hpp"

#include <system_error>

namespace culprit {
namespace {

constexpr std::size_t chunks_ahead = 8;

}  // namespace

ChunkReader::ChunkReader(Stream& source, Layout layout, bool reads_ahead)
    : source_(source), layout_(layout), ring_(layout.chunks_kept + (reads_ahead ? chunks_ahead : 0)) {
  try {
    thread_ = reads_ahead ? std::jthread([this] { fill_ahead(); }) : std::jthread();
  } catch (const std::system_error&) {
    // A login node may allow a user only a few threads.
    ring_.resize(layout.chunks_kept);
  }
}

ChunkReader::~ChunkReader() {
  const std::lock_guard lock(mutex_);
  is_abandoned_ = true;
  changed_.notify_one();
}

std::string_view ChunkReader::next() {
  Chunk& chunk = ring_[lent_ % ring_.size()];
  if (!thread_.joinable()) {
    ++lent_;
    const std::size_t size = fill(chunk);
    return {chunk.bytes.get(), size};
  }
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return lent_ < filled_ || has_ended_; });
  if (lent_ == filled_) {
    if (error_) {
      std::rethrow_exception(error_);
    }
    return {};
  }
  // Waking the other thread is slow, so it is left asleep until it has several chunks to fill.
  if (filled_ - ++lent_ <= chunks_ahead / 2) {
    changed_.notify_one();
  }
  return {chunk.bytes.get(), chunk.size};
}

std::size_t ChunkReader::fill(Chunk& chunk) {
  if (!chunk.bytes) {
    chunk.bytes = std::make_unique_for_overwrite<char[]>(layout_.chunk_size);  // NOLINT(modernize-avoid-c-arrays)
  }
  chunk.size = source_.read({chunk.bytes.get(), layout_.chunk_size});
  return chunk.size;
}

void ChunkReader::fill_ahead() {
  const auto hand_over = [&] {
    std::unique_lock lock(mutex_);
    ++filled_;
    changed_.notify_one();
    changed_.wait(lock, [&] { return filled_ - lent_ < chunks_ahead || is_abandoned_; });
    return !is_abandoned_;
  };
  try {
    while (fill(ring_[filled_ % ring_.size()]) > 0 && hand_over()) {
    }
  } catch (...) {
    error_ = std::current_exception();
  }
  const std::lock_guard lock(mutex_);
  has_ended_ = true;
  changed_.notify_one();
}

Stream read_ahead(Stream& source) {
  const auto chunks = std::make_shared<ChunkReader>(source, ChunkReader::Layout{std::size_t{256} << 10U}, true);
  return Stream([chunks, unread = std::string_view()](std::span<char> buffer) mutable {
    unread = unread.empty() ? chunks->next() : unread;
    const std::size_t count = unread.copy(buffer.data(), buffer.size());
    unread.remove_prefix(count);
    return count;
  });
}

}  // namespace culprit
