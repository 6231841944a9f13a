#include "input/rotation.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "util/text.hpp"

namespace culprit {
namespace {

std::string_view without_compression(std::string_view name) {
  for (const std::string_view suffix : {".gz", ".zst", ".xz", ".bz2"}) {
    if (name.ends_with(suffix)) {
      return name.substr(0, name.size() - suffix.size());
    }
  }
  return name;
}

struct Piece {
  std::string_view stem;
  std::string_view suffix;  ///< "2", or a date such as "20260105-101500".
};

std::optional<Piece> as_piece(std::string_view name) {
  name = without_compression(name);
  const std::size_t end = name.find_last_not_of("0123456789-_.");
  if (end == std::string_view::npos || end + 2 >= name.size() || is_digit(name[end + 1]) || name[end + 1] == '_') {
    return std::nullopt;
  }
  const std::string_view stem = name.substr(0, end + 1);
  const bool is_log =
      stem.ends_with(".log") || stem.ends_with(".out") || stem.ends_with(".err") || stem.ends_with(".txt");
  return is_log ? std::optional(Piece{stem, name.substr(end + 2)}) : std::nullopt;
}

/// Sorts the oldest first: a higher counter is older, and a later date is newer.
auto age_order(std::string_view suffix) {
  constexpr std::size_t longest_counter = 4;
  const std::int64_t counter = suffix.size() <= longest_counter ? parse_integer(suffix).value_or(0) : 0;
  return std::tuple(-counter, suffix);
}

}  // namespace

std::vector<FilePieces> join_rotated(std::vector<InputFile> files) {
  std::map<std::string_view, std::vector<std::pair<std::string_view, std::size_t>>> older;
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (const std::optional<Piece> piece = as_piece(files[index].name)) {
      older[piece->stem].emplace_back(piece->suffix, index);
    }
  }
  std::vector<std::vector<std::size_t>> groups(files.size());
  std::vector<bool> is_older(files.size());
  for (std::size_t index = 0; index < files.size(); ++index) {
    const auto found = older.find(without_compression(files[index].name));
    // "train.log.0" is rank 0's file, never a rotation, and then "train.log.1" is rank 1's.
    if (found != older.end() &&
        std::ranges::none_of(found->second, [](const auto& piece) { return piece.first == "0"; })) {
      std::ranges::sort(found->second, {}, [](const auto& piece) { return age_order(piece.first); });
      for (const auto& [suffix, piece] : found->second) {
        groups[index].push_back(piece);
        is_older[piece] = true;
      }
      older.erase(found);
    }
    groups[index].push_back(index);
  }
  std::vector<FilePieces> joined;
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (!is_older[index]) {
      FilePieces& pieces = joined.emplace_back();
      for (const std::size_t piece : groups[index]) {
        pieces.push_back(std::move(files[piece]));
      }
    }
  }
  return joined;
}

}  // namespace culprit
