#include "logs/gap_search.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

// Two steps for each rank of two nodes that share a file: enough for each rank's last step and pace.
constexpr std::size_t steps_wanted = 32;
// Of progress bars, collectives and timestamped lines only the last matter: two for each rank of a node.
constexpr std::size_t others_wanted = 16;
// A log in which no step is ever recognised would otherwise be parsed whole.
constexpr std::size_t most_start_bytes = std::size_t{8} << 20U;
constexpr std::size_t most_start_lines = 2048;
constexpr std::size_t search_size = std::size_t{256} << 10U;
// Of a progress bar that is redrawn for hours, only the last frames matter.
constexpr std::size_t longest_frames = std::size_t{16} << 10U;

std::string_view end_of(std::string_view line) {
  line.remove_suffix(line.ends_with('\r') ? 1 : 0);
  if (line.size() <= longest_frames) {
    return line;
  }
  line.remove_prefix(line.size() - longest_frames);
  return line.substr(std::min(line.find('\r'), line.size()));
}

/// Whether a time of day stands near the front, as in a logger's line. A process that wrote one was alive then.
bool is_dated(std::string_view line) {
  constexpr std::size_t longest_prefix = 64;
  const std::string_view head = line.substr(0, longest_prefix);
  for (std::size_t colon = head.find(':', 2); colon < head.size() - std::min<std::size_t>(head.size(), 4);
       colon = head.find(':', colon + 1)) {
    if (head[colon + 3] == ':' && is_digit(head[colon - 1]) && is_digit(head[colon + 1])) {
      return true;
    }
  }
  return false;
}

std::string_view last_lines_of(std::string_view lines, std::uint64_t count) {
  std::size_t start = lines.size();
  for (; count > 0 && start > 0; --count) {
    const auto* const previous = static_cast<const char*>(memrchr(lines.data(), '\n', start - 1));
    start = previous != nullptr ? previous + 1 - lines.data() : 0;
  }
  return lines.substr(start);
}

/// Puts the last lines that pass in front of those in `found`, which are older. `lines` ends just before line `end`.
template <typename Predicate>
void find_last(std::string_view lines, std::uint64_t end, Predicate passes, std::size_t lines_wanted,
               std::vector<NumberedLine>& found) {
  std::vector<NumberedLine> newer;
  for (std::uint64_t number = end - 1; !lines.empty() && newer.size() < lines_wanted; --number) {
    lines.remove_suffix(1);
    const auto* const previous = static_cast<const char*>(memrchr(lines.data(), '\n', lines.size()));
    const std::size_t start = previous != nullptr ? previous + 1 - lines.data() : 0;
    if (const std::string_view line = end_of(lines.substr(start)); passes(line)) {
      newer.push_back({number, std::string(line)});
    }
    lines = lines.substr(0, start);
  }
  found.resize(std::min(found.size(), lines_wanted - newer.size()));
  found.insert(found.begin(), std::make_move_iterator(newer.begin()), std::make_move_iterator(newer.end()));
}

}  // namespace

void GapSearch::begin(std::string partial, std::uint64_t number) {
  jump(number);
  held_ = std::move(partial);
  lacks_start_ = false;
  reads_start_ = has_room_for_start();
}

void GapSearch::jump(std::uint64_t number) {
  held_.clear();
  number_ = number;
  lacks_start_ = true;
  steps_.clear();
  other_progress_.clear();
  dated_.clear();
}

void GapSearch::feed(std::string_view text) {
  held_ += text;
  if (reads_start_ || held_.size() >= search_size) {
    search();
  }
}

bool GapSearch::has_last_steps() {
  search();
  return steps_.size() == steps_wanted;
}

std::string GapSearch::finish(bool& is_whole) {
  const bool has_skipped = has_last_steps();
  append(other_progress_, dated_);
  if (has_skipped) {
    sink_->skip_steps();
    std::erase_if(other_progress_, [&](const NumberedLine& line) { return line.line < steps_.back().line; });
  }
  append(steps_, other_progress_);
  std::ranges::sort(steps_, {}, &NumberedLine::line);
  steps_.erase(std::ranges::unique(steps_, {}, &NumberedLine::line).begin(), steps_.end());
  for (const NumberedLine& line : steps_) {
    sink_->read(line.text, line.line);
  }
  is_whole = !lacks_start_ && held_.size() <= longest_frames;
  return held_.substr(held_.size() - std::min(held_.size(), longest_frames));
}

void GapSearch::search() {
  std::string_view lines = std::string_view(held_).substr(0, held_.rfind('\n') + 1);
  const std::size_t length = lines.size();
  if (lacks_start_ && !lines.empty()) {
    lines.remove_prefix(lines.find('\n') + 1);
    lacks_start_ = false;
    ++number_;
  }
  lines.remove_prefix(read_start(lines));
  number_ += count_line_ends(lines);
  const auto find_messages = [&](Frequency frequency, std::size_t wanted, std::vector<NumberedLine>& found) {
    if (catalog_->may_hold(lines, frequency)) {
      find_last(lines, number_, [&](std::string_view line) { return catalog_->holds(line, frequency); }, wanted, found);
    }
  };
  find_messages(Frequency::step, steps_wanted, steps_);
  // If earlier steps are skipped, so is everything before the first step that is kept.
  if (steps_.size() == steps_wanted) {
    lines = last_lines_of(lines, number_ - steps_.back().line);
  }
  find_messages(Frequency::progress, others_wanted, other_progress_);
  find_last(lines, number_, is_dated, others_wanted, dated_);
  // One byte more than end_of() keeps, so that it still sees the line as too long.
  held_.erase(0, std::max(length, held_.size() - std::min(held_.size(), longest_frames + 2)));
}

std::size_t GapSearch::read_start(std::string_view lines) {
  std::size_t start = 0;
  for (; reads_start_ && start < lines.size(); ++number_) {
    const std::size_t end = lines.find('\n', start);
    const std::string_view line = end_of(lines.substr(start, end - start));
    const bool is_step = catalog_->holds(line, Frequency::step);
    if (is_step || is_dated(line) || catalog_->may_hold(line, Frequency::routine) ||
        catalog_->may_hold(line, Frequency::progress)) {
      ++start_lines_read_;
      sink_->read(line, number_);
    }
    start_bytes_read_ += std::min(end + 1 - start, longest_frames);
    reads_start_ = !is_step && has_room_for_start();
    start = end + 1;
  }
  return start;
}

bool GapSearch::has_room_for_start() const {
  return start_bytes_read_ < most_start_bytes && start_lines_read_ < most_start_lines;
}

}  // namespace culprit
