#include "logs/windows.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "input/chunk_reader.hpp"
#include "logs/checkpoints.hpp"
#include "util/parallel.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

constexpr std::size_t block_size = std::size_t{16} << 10U;
// In blocks. What follows a needle is the rest of a traceback, interleaved with those of the node's other ranks.
constexpr std::size_t reach_before = 3;
constexpr std::size_t reach_after = 4;
// A needle that straddles two blocks counts for the second.
constexpr std::size_t overlap = NeedleSet::longest_needle;
constexpr std::size_t longest_line = std::size_t{64} << 10U;

struct Block {
  std::uint32_t line_ends = 0;
  bool has_needle = false;
  bool has_checkpoint = false;
};

/// `text` is the block, after the overlap with the one before it.
Block scan_block(std::string_view text, std::uint64_t index, const Catalog& catalog) {
  static const NeedleSet checkpoints(checkpoint_needles());
  // The slowest pass goes first, so that its work hides the wait for memory.
  bool has_any = catalog.scan_needles().any_in(text);
  std::string buffer;
  const std::string_view plain = with_plain_spaces(text, buffer);
  has_any = plain.size() == text.size() ? has_any : catalog.scan_needles().any_in(plain);
  const bool has_checkpoint = has_any && checkpoints.any_in(plain);
  return {count_line_ends(text.substr(index > 0 ? overlap : 0)),
          has_checkpoint ? catalog.window_needles().any_in(plain) : has_any, has_checkpoint};
}

/// Cuts the blocks that are wanted into lines.
class LineSplitter {
 public:
  explicit LineSplitter(const LineSink& sink) : sink_(sink) {}

  void feed(std::string_view text) {
    for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
      emit(partial_.empty() ? text.substr(0, end) : partial_.append(text.substr(0, end)));
      ++number_;
      text.remove_prefix(end + 1);
    }
    partial_ += text;
    if (partial_.size() >= longest_line) {
      const std::size_t last_break = partial_.find_last_of(std::string_view("\r\0", 2));
      const std::size_t length = last_break == std::string::npos ? partial_.size() : last_break + 1;
      const std::string rest = partial_.substr(length);
      emit(std::string_view(partial_).substr(0, length));
      partial_ = rest;
    }
  }

  void enter(GapSearch& gap) { gap.begin(std::exchange(partial_, {}), number_); }

  /// The line that the gap ends in goes on in the next window.
  void leave(GapSearch& gap, std::uint64_t line_ends) {
    bool is_whole = false;
    partial_ = gap.finish(is_whole);
    lacks_start_ = !is_whole;
    number_ += line_ends;
  }

  std::uint64_t number() const { return number_; }

  void finish() {
    if (!partial_.empty()) {
      sink_.end_mid_line();
      emit(partial_);
    }
  }

 private:
  void emit(std::string_view line) {
    line.remove_suffix(line.ends_with('\r') ? 1 : 0);
    // A progress bar begins again at each carriage return.
    const std::size_t start = std::exchange(lacks_start_, false) ? line.find('\r') : 0;
    if (start != std::string_view::npos) {
      sink_.read(line.substr(start), number_);
    }
    partial_.clear();
  }

  const LineSink& sink_;
  std::string partial_;
  std::uint64_t number_ = 1;
  bool lacks_start_ = false;
};

/// Takes each block's summary in turn, and fetches those that are wanted.
class WindowPicker {
 public:
  using Fetch = std::function<std::string_view(std::uint64_t index)>;

  /// It fetches only from the newest `blocks_kept`.
  WindowPicker(const Catalog& catalog, const LineSink& sink, std::size_t blocks_kept, Fetch fetch)
      : sink_(sink), lines_(sink), gap_(catalog, sink), blocks_kept_(blocks_kept), fetch_(std::move(fetch)) {}

  void add(const Block& block) {
    if (block.has_checkpoint && sink_.checkpoint) {
      read_checkpoints(first_undecided_ + undecided_.size());
    }
    next_line_ += block.line_ends;
    undecided_.push_back(block);
    if (block.has_needle || still_wanted_ > 0) {
      still_wanted_ = block.has_needle ? reach_after : still_wanted_ - 1;
      parse_undecided();
    } else if (undecided_.size() > reach_before) {
      skip_oldest();
    }
  }

  void finish() {
    parse_undecided();
    lines_.finish();
  }

 private:
  void read_checkpoints(std::uint64_t index) {
    const std::string before(index > 0 ? fetch_(index - 1) : "");
    std::ranges::for_each(find_checkpoints(before, fetch_(index), next_line_), sink_.checkpoint);
  }

  void search(GapSearch& gap, std::uint64_t index) {
    std::string buffer;
    gap.feed(with_plain_spaces(fetch_(index), buffer));
  }

  void skip_oldest() {
    if (gap_line_ends_.empty()) {
      lines_.enter(gap_);
      gap_line_ends_ = {0};
    }
    if (gap_.reads_start()) {
      search(gap_, first_undecided_);
      gap_line_ends_.back() += undecided_.front().line_ends;
    } else {
      gap_line_ends_.push_back(gap_line_ends_.back() + undecided_.front().line_ends);
    }
    undecided_.pop_front();
    ++first_undecided_;
    if (gap_line_ends_.size() + undecided_.size() >= blocks_kept_) {
      search_unread();
    }
  }

  /// Searches backwards from the gap's end in growing steps, so that an ordinary log costs only a few blocks.
  void search_unread() {
    constexpr std::size_t growth = 4;
    const std::size_t unread = gap_line_ends_.size() - 1;
    const auto feed_last = [&](GapSearch& gap, std::size_t count) {
      for (; count > 0; --count) {
        search(gap, first_undecided_ - count);
      }
    };
    bool is_found = false;
    for (std::size_t count = 2; count * 2 < unread && !is_found; count *= growth) {
      GapSearch trial = gap_;
      trial.jump(lines_.number() + gap_line_ends_[unread - count]);
      feed_last(trial, count);
      is_found = trial.has_last_steps();
      if (is_found) {
        gap_ = std::move(trial);
      }
    }
    feed_last(gap_, is_found ? 0 : unread);
    gap_line_ends_.erase(gap_line_ends_.begin(), gap_line_ends_.end() - 1);
  }

  void parse_undecided() {
    if (!gap_line_ends_.empty()) {
      search_unread();
      lines_.leave(gap_, gap_line_ends_.back());
      gap_line_ends_.clear();
    }
    for (; !undecided_.empty(); undecided_.pop_front()) {
      lines_.feed(fetch_(first_undecided_++));
    }
  }

  const LineSink& sink_;
  std::uint64_t next_line_ = 1;  ///< The line in which the next block begins.
  LineSplitter lines_;
  GapSearch gap_;
  std::size_t blocks_kept_;
  Fetch fetch_;
  std::deque<Block> undecided_;
  std::uint64_t first_undecided_ = 0;
  std::size_t still_wanted_ = reach_after;  // So that the head is read.
  /// Empty outside a gap. The count of line ends in the gap before each unread block, and then the gap's total.
  std::vector<std::uint64_t> gap_line_ends_;
};

/// Stores a read error instead of throwing it, so that the lines before it are handled first.
std::string_view next_chunk(ChunkReader& chunks, std::optional<std::string>& error) {
  try {
    return chunks.next();
  } catch (const ReadError& failure) {
    error = failure.what();
    return {};
  }
}

void scan_stretch(File& file, std::uint64_t first, std::span<Block> blocks, const Catalog& catalog) {
  // Small enough to stay in the processor's cache between the copy and the scan.
  constexpr std::size_t blocks_per_read = 8;
  const auto bytes = std::make_unique_for_overwrite<std::array<char, overlap + (blocks_per_read * block_size)>>();
  for (std::size_t done = 0; done < blocks.size(); done += blocks_per_read) {
    const std::size_t count = std::min(blocks_per_read, blocks.size() - done);
    const std::uint64_t start = (first + done) * block_size;
    const std::size_t lead = start > 0 ? overlap : 0;
    const std::string_view text(bytes->data(),
                                file.read_at(start - lead, std::span(*bytes).first(lead + (count * block_size))));
    for (std::size_t i = 0; i < count && lead + (i * block_size) < text.size(); ++i) {
      const std::size_t begin = lead + (i * block_size);
      const std::size_t from = begin > 0 ? begin - overlap : 0;
      blocks[done + i] = scan_block(text.substr(from, begin + block_size - from), first + done + i, catalog);
    }
  }
}

}  // namespace

void read_windows(Stream& stream, const Catalog& catalog, const LineSink& sink, bool reads_ahead) {
  // With 4 MiB at hand, most of the text between two windows is never searched.
  constexpr std::size_t blocks_kept = 256;
  // The inflater copies its history at each call, so it is given large chunks.
  constexpr std::size_t blocks_per_chunk = 16;
  ChunkReader chunks(stream, {blocks_per_chunk * block_size, (blocks_kept / blocks_per_chunk) + 1}, reads_ahead);
  std::vector<std::string_view> blocks;
  WindowPicker picker(catalog, sink, blocks_kept, [&](std::uint64_t index) { return blocks.at(index % blocks_kept); });
  std::optional<std::string> error;
  std::uint64_t index = 0;
  std::string joined;
  for (std::string_view chunk; !(chunk = next_chunk(chunks, error)).empty();) {
    for (std::size_t start = 0; start < chunk.size(); start += block_size, ++index) {
      const std::string_view block = chunk.substr(start, block_size);
      std::string_view text = start > 0 ? chunk.substr(start - overlap, overlap + block.size()) : block;
      if (start == 0 && index > 0) {
        text = joined.assign(blocks[(index - 1) % blocks_kept].substr(block_size - overlap)).append(block);
      }
      (index < blocks_kept ? blocks.emplace_back() : blocks[index % blocks_kept]) = block;
      picker.add(scan_block(text, index, catalog));
    }
  }
  picker.finish();
  if (error) {
    throw ReadError(*error);
  }
}

void read_windows(const LogAccess& log, const Catalog& catalog, const LineSink& sink) {
  constexpr std::size_t blocks_per_stretch = 128;
  constexpr std::size_t stretches_per_thread = 16;
  std::string bytes(block_size, '\0');
  WindowPicker picker(catalog, sink, std::numeric_limits<std::size_t>::max(), [&](std::uint64_t index) {
    return std::string_view(bytes.data(), log.file->read_at(index * block_size, bytes));
  });
  const std::uint64_t count = (log.file->size().value_or(0) + block_size - 1) / block_size;
  std::vector<Block> scanned;
  for (std::uint64_t first = 0; first < count || !scanned.empty(); first += scanned.size()) {
    const unsigned threads = log.threads();
    std::vector<Block> round(
        std::min<std::uint64_t>(count - first, threads * stretches_per_thread * blocks_per_stretch));
    // One thread parses the round before, while the others scan this one.
    parallel_for(1 + ((round.size() + blocks_per_stretch - 1) / blocks_per_stretch), threads, [&](std::size_t task) {
      if (task == 0) {
        std::ranges::for_each(scanned, [&](const Block& block) { picker.add(block); });
        return;
      }
      const std::size_t start = (task - 1) * blocks_per_stretch;
      scan_stretch(*log.file, first + start,
                   std::span(round).subspan(start, std::min(round.size() - start, blocks_per_stretch)), catalog);
    });
    scanned = std::move(round);
  }
  picker.finish();
}

}  // namespace culprit
