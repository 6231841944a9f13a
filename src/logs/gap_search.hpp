#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "culprit/diagnosis.hpp"
#include "logs/catalog.hpp"
#include "model/facts.hpp"

namespace culprit {

using LineHandler = std::function<void(std::string_view text, std::uint64_t number)>;

/// Where the lines that are worth parsing go.
struct LineSink {
  LineHandler read;
  std::function<void()> skip_steps;                       ///< Step lines were passed over before the next line.
  std::function<void()> end_mid_line;                     ///< The next line is the last, and has no line end.
  std::function<void(const CheckpointLine&)> checkpoint;  ///< If set, gets each one, in gaps too.
};

/// Searches the text between two windows for what a verdict needs: the job's start-up lines before its first step, its
/// last steps, and its last lines with a timestamp.
class GapSearch {
 public:
  GapSearch(const Catalog& catalog, const LineSink& sink) : catalog_(&catalog), sink_(&sink) {}

  /// `partial` is the start of line `number`, which the gap continues.
  void begin(std::string partial, std::uint64_t number);
  void feed(std::string_view text);

  /// While this is true, all the text must be fed in order. Afterwards only the end of the gap matters.
  bool reads_start() const { return reads_start_; }

  /// Forgets what was found since the start, and goes on in the middle of line `number`.
  void jump(std::uint64_t number);

  /// Whether the text that was fed holds as many step lines as are wanted.
  bool has_last_steps();

  /// Hands on what was found. Returns the start of the line that the gap ends in; `is_whole` says that none of it was
  /// lost.
  std::string finish(bool& is_whole);

 private:
  void search();
  std::size_t read_start(std::string_view lines);
  bool has_room_for_start() const;

  const Catalog* catalog_;
  const LineSink* sink_;
  std::string held_;
  std::uint64_t number_ = 0;  ///< Of the line that `held_` begins in.
  bool lacks_start_ = false;
  bool reads_start_ = false;
  std::size_t start_bytes_read_ = 0;
  std::size_t start_lines_read_ = 0;
  std::vector<NumberedLine> steps_;  ///< The newest first.
  std::vector<NumberedLine> other_progress_;
  std::vector<NumberedLine> dated_;
};

}  // namespace culprit
