#include "input/second_pass.hpp"

#include <algorithm>
#include <map>

#include "input/unpacked.hpp"

namespace culprit {
namespace {

class MemberFetcher {
 public:
  using Read = std::function<void(const FilePieces&, const PieceOpener&)>;

  MemberFetcher(const std::vector<FilePieces>& wanted, const Limits& limits, const Read& read)
      : limits_(limits), read_(read), guard_(limits.expansion), room_((limits.dump_mib << 20U) * dumps_held) {
    for (const FilePieces& pieces : wanted) {
      for (const InputFile& piece : pieces) {
        // Two pieces may be links to one member.
        if (auto& readers = readers_[piece.path]; readers.empty() || readers.back() != &pieces) {
          readers.push_back(&pieces);
        }
      }
    }
  }

  void run(const std::string& name, Stream& archive) {
    Stream counted = guard_.count_input(archive);
    search(name, counted, 0);
  }

 private:
  /// The memory budget, in multiples of the dump size limit. All ranks of a node may have rotated their logs, and the
  /// archive interleaves the pieces.
  static constexpr std::uint64_t dumps_held = 8;

  // NOLINTNEXTLINE(misc-no-recursion): bounded by the limit on nesting.
  void search(const std::string& name, Stream& source, std::uint64_t depth) {
    try {
      if (readers_.contains(name)) {
        hold(name, source);
      } else if (const auto next = readers_.lower_bound(name + "/");
                 next != readers_.end() && next->first.starts_with(name + "/")) {
        const Unpacked archive(source, guard_, depth, limits_);
        for_each_member(archive.stream(), guard_, [&](const Member& member, Stream& bytes) {
          if (!member.link_target) {
            search(name + "/" + member.name, bytes, archive.depth_of_members());
          }
        });
      }
    } catch (const ReadError&) {  // NOLINT(bugprone-empty-catch): the first pass has reported it.
    }
  }

  void hold(const std::string& name, Stream& source) {
    std::string bytes;
    const std::optional<std::string_view> whole = held_.contains(name) ? std::nullopt : source.read_rest(bytes, room_);
    if (!whole) {
      return;
    }
    bytes.resize(whole->size());
    bytes.shrink_to_fit();
    room_ -= bytes.size();
    held_[name] = std::move(bytes);
    const auto is_held = [&](const InputFile& piece) { return held_.contains(piece.path); };
    for (const FilePieces* pieces : std::vector(readers_.at(name))) {
      if (std::ranges::all_of(*pieces, is_held)) {
        read_(*pieces, [&](const InputFile& piece) { return Stream::over(held_.at(piece.path)); });
        release(*pieces);
      }
    }
  }

  void release(const FilePieces& pieces) {
    for (const InputFile& piece : pieces) {
      if (const auto readers = readers_.find(piece.path); readers != readers_.end()) {
        std::erase(readers->second, &pieces);
        if (readers->second.empty()) {
          room_ += held_.extract(piece.path).mapped().size();
          readers_.erase(readers);
        }
      }
    }
  }

  const Limits& limits_;
  const Read& read_;
  ExpansionGuard guard_;
  std::uint64_t room_;
  std::map<std::string, std::vector<const FilePieces*>> readers_;  ///< For each member, the files still waiting for it.
  std::map<std::string, std::string> held_;
};

}  // namespace

void fetch_members(File& archive, const std::string& name, const std::vector<FilePieces>& wanted, const Limits& limits,
                   const std::function<void(const FilePieces&, const PieceOpener&)>& read) {
  Stream bytes([&archive, offset = std::uint64_t{0}](std::span<char> buffer) mutable {
    const std::size_t count = archive.read_at(offset, buffer);
    offset += count;
    return count;
  });
  MemberFetcher(wanted, limits, read).run(name, bytes);
}

}  // namespace culprit
