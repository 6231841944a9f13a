#include "input/unpacked.hpp"

#include "input/chunk_reader.hpp"
#include "input/encoding.hpp"
#include "input/file_kind.hpp"
#include "util/format.hpp"

namespace culprit {

Unpacked::Unpacked(Stream& source, ExpansionGuard& guard, std::uint64_t depth, const Limits& limits)
    : inner_(&source), depth_(depth), deepest_(limits.nesting) {
  try {
    while (is_compressed(inner_->peek(head_size))) {
      Decompressed content = decompress(*inner_, guard);
      if (content.layers == 0) {
        throw ReadError("cannot be unpacked: its header is cut short or damaged");
      }
      depth_ += content.layers;
      require_depth(depth_);
      inner_ = &layers_.emplace_back(std::move(content.stream));
    }
  } catch (const TooManyLayers&) {
    require_depth(depth_ + TooManyLayers::most + 1);
    throw;
  }
  if (needs_transcoding(inner_->peek(head_size))) {
    inner_ = &layers_.emplace_back(transcode(*inner_));
  }
}

void Unpacked::use_second_thread() {
  if (!ahead_) {
    inner_ = &ahead_.emplace(read_ahead(*inner_));
  }
}

std::uint64_t Unpacked::depth_of_members() const {
  require_depth(depth_ + 1);
  return depth_ + 1;
}

void Unpacked::require_depth(std::uint64_t depth) const {
  if (depth > deepest_) {
    throw ReadError(fmt::format("is packed more than {} layers deep; --limit nesting=N raises that limit", deepest_));
  }
}

}  // namespace culprit
