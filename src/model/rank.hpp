// Logs call three different numbers "rank". Each has its own type, because mixing them up blames the wrong rank.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace culprit {

/// A process's number in the whole job.
using Rank = int;
/// A position in one process group's member list.
enum class GroupRank : int {};
/// A worker's number under one node's launcher.
enum class LocalRank : int {};

/// Ranks from here up are treated as corrupt input, however far the limit on the world size is raised.
constexpr int max_world_size = 1 << 24;

constexpr int index_of(GroupRank rank) { return static_cast<int>(rank); }
constexpr int index_of(LocalRank rank) { return static_cast<int>(rank); }

/// A printed number as a rank of the given kind; nothing if no job is that large.
template <typename Kind = Rank>
std::optional<Kind> as_rank(std::optional<std::int64_t> number) {
  if (!number || *number < 0 || *number >= max_world_size) {
    return std::nullopt;
  }
  return static_cast<Kind>(*number);
}

/// A printed number as a group's id or a GPU's index. No job has more of either than it has ranks.
inline std::optional<int> as_index(std::optional<std::int64_t> number) { return as_rank<int>(number); }

/// A group's members in their own order, held as strided runs: every dump repeats the whole world's list.
class MemberList {
 public:
  struct Run {
    Rank first = 0;
    int stride = 1;
    int count = 1;

    auto operator<=>(const Run&) const = default;
  };

  /// Nothing if they hold an impossible rank, or more than any job has.
  static std::optional<MemberList> from_runs(std::vector<Run> runs);

  /// Reads "[0, 1, 2]". Nothing if the text is no such list, or holds an impossible rank.
  static std::optional<MemberList> parse(std::string_view text);

  void push_back(Rank rank);
  bool empty() const { return runs_.empty(); }
  std::size_t size() const;
  bool contains(Rank rank) const;
  std::optional<Rank> highest() const;
  std::optional<Rank> at(GroupRank position) const;
  std::vector<Rank> expand() const;
  const std::vector<Run>& runs() const { return runs_; }

  auto operator<=>(const MemberList&) const = default;

 private:
  std::vector<Run> runs_;
};

}  // namespace culprit
