#include "logs/windows.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <span>

namespace culprit {
namespace {

constexpr std::size_t block_size = std::size_t{64} << 10U;

struct Block {
  std::array<char, block_size> bytes;
  std::size_t filled = 0;
  std::size_t used = 0;  ///< Up to the last line end. The rest begins the next block.
  bool is_last = false;
  bool has_needle = false;
  std::string error;

  std::string_view text() const { return {bytes.data(), used}; }
};

void fill(Block& block, const Block& previous, Stream& stream, const NeedleSet& needles) {
  const std::span carried = std::span(previous.bytes).subspan(previous.used, previous.filled - previous.used);
  std::ranges::copy(carried, block.bytes.begin());
  // An error must wait until the lines before it have been handled.
  block.filled = carried.size();
  try {
    while (block.filled < block_size) {
      const std::size_t count = stream.read(std::span(block.bytes).subspan(block.filled));
      if (count == 0) {
        break;
      }
      block.filled += count;
    }
  } catch (const ReadError& error) {
    block.error = error.what();
  }
  block.is_last = block.filled < block_size;
  block.used = block.filled;
  if (!block.is_last) {
    for (const char end : {'\n', '\r', '\0'}) {
      if (const std::size_t at = block.text().rfind(end); at != std::string_view::npos) {
        block.used = at + 1;
        break;
      }
    }
  }
  block.has_needle = needles.any_in(block.text());
}

std::uint64_t count_lines(std::string_view text) {
  std::uint64_t total = 0;
  // Counting in a byte lets the compiler use its widest vectors.
  constexpr std::size_t run = 224;
  for (; !text.empty(); text.remove_prefix(std::min(run, text.size()))) {
    std::uint8_t count = 0;
    for (const char c : text.substr(0, run)) {
      count = static_cast<std::uint8_t>(count + (c == '\n' ? 1 : 0));
    }
    total += count;
  }
  return total;
}

void split_lines(std::string_view text, std::uint64_t& number, const LineHandler& handle) {
  while (!text.empty()) {
    const std::size_t end = text.find('\n');
    const std::string_view line = text.substr(0, end);
    handle(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)), number);
    if (end == std::string_view::npos) {
      return;
    }
    ++number;
    text.remove_prefix(end + 1);
  }
}

}  // namespace

void read_windows(Stream& stream, const NeedleSet& needles, const LineHandler& handle) {
  auto current = std::make_unique_for_overwrite<Block>();
  auto next = std::make_unique_for_overwrite<Block>();
  fill(*current, *next, stream, needles);
  std::uint64_t number = 1;
  bool follows_needle = true;  // So that the head is read.
  while (!current->is_last) {
    fill(*next, *current, stream, needles);
    if (follows_needle || current->has_needle || next->has_needle || next->is_last) {
      split_lines(current->text(), number, handle);
    } else {
      number += count_lines(current->text());
    }
    follows_needle = current->has_needle;
    std::swap(current, next);
  }
  split_lines(current->text(), number, handle);
  if (!current->error.empty()) {
    throw ReadError(current->error);
  }
}

}  // namespace culprit
