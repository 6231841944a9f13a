#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace culprit {

/// Looks for many literals at once. It hashes the text six bytes at a time, so most text costs one
/// multiplication and one table look-up for each six.
class NeedleSet {
 public:
  /// A literal of this length covers a whole sampled word at any offset. Shorter ones cost an extra pass.
  static constexpr std::size_t fast_length = 11;

  /// A caller that scans in pieces must overlap them by this much. Only this much of a longer literal is searched for.
  static constexpr std::size_t longest_needle = 128;

  /// The literals must outlive the set.
  explicit NeedleSet(std::vector<std::string_view> needles);

  /// How much of a needle is searched for.
  std::size_t size_of(std::size_t index) const { return needles_[index].size(); }

  bool any_in(std::string_view text) const;

  /// Replaces `found` with the indexes of the literals in `text`, ascending.
  void find_all(std::string_view text, std::vector<std::size_t>& found) const;

 private:
  struct Word {
    std::uint64_t hash = 0;
    std::size_t needle = 0;
    std::size_t offset = 0;
  };

  /// Calls `on_hit` for each literal found, until that returns true.
  template <typename OnHit>
  bool scan(std::string_view text, OnHit on_hit) const;
  template <typename OnHit>
  bool scan_short(std::string_view text, OnHit on_hit) const;
  template <typename OnHit>
  bool confirm(std::string_view text, std::size_t at, std::uint64_t hash, OnHit on_hit) const;

  std::vector<std::string_view> needles_;
  std::vector<std::size_t> short_needles_;
  std::vector<std::uint32_t> short_ends_;     ///< By a hash of their last three bytes, a bit for each short needle.
  std::vector<Word> words_;                   ///< In the order of their hashes.
  std::vector<std::uint32_t> bucket_starts_;  ///< In `words_`, by the top bits of a hash.
  std::vector<std::uint8_t> table_;
};

}  // namespace culprit
