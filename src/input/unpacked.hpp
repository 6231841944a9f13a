#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "culprit/analyze.hpp"
#include "input/archive.hpp"

namespace culprit {

/// A stream with its compression and text encoding taken off.
class Unpacked {
 public:
  /// `depth` is the number of layers already around `source`. Throws ReadError.
  Unpacked(Stream& source, ExpansionGuard& guard, std::uint64_t depth, const Limits& limits);
  Unpacked(const Unpacked&) = delete;
  Unpacked& operator=(const Unpacked&) = delete;
  ~Unpacked() = default;

  /// Whether the bytes differ from the source's.
  bool is_packed() const { return !layers_.empty(); }

  /// From here on another thread unpacks. The source must be a file on disk.
  void use_second_thread();

  Stream& stream() const { return *inner_; }

  /// The depth of its members, if it is an archive. Throws ReadError past the limit.
  std::uint64_t depth_of_members() const;

 private:
  void require_depth(std::uint64_t depth) const;

  std::deque<Stream> layers_;
  std::optional<Stream> ahead_;  ///< After the layers, so that its thread stops before they go.
  Stream* inner_;
  std::uint64_t depth_;
  std::uint64_t deepest_;
};

}  // namespace culprit
