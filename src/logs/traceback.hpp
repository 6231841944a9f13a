#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "logs/prefix.hpp"
#include "model/event.hpp"

namespace culprit {

constexpr std::string_view traceback_header = "Traceback (most recent call last):";

/// Follows the Python tracebacks in the lines of one writer:
///   Traceback (most recent call last):
///     File "train.py", line 88, in train_step
///       loss = model(batch)
///   ValueError: bad sample
class TracebackReader {
 public:
  struct Result {
    Raised raised;
    // Both from the logger's line that introduced the traceback.
    std::optional<Rank> claimed;
    std::optional<LogTime> time;
    std::optional<Rank> rank;  ///< Where the exception's own text gives the global rank.
  };

  /// The exception, once its line has come. A launcher's own tracebacks give nothing.
  std::optional<Result> read(const Line& line);

 private:
  void begin(const Line& line, std::size_t column);
  void read_frame(std::string_view text);

  int open_ = 0;  ///< Unlabelled processes that share a file interleave their tracebacks.
  int lines_left_ = 0;
  std::string prefix_;  ///< What stood before the last frame, and the spaces after that.
  std::size_t padding_ = 0;
  bool after_indented_line_ = false;
  bool has_frames_ = false;
  bool ends_in_collective_ = false;
  bool fatal_ = false;
  bool from_top_level_ = false;
  bool ignored_ = false;
  bool chained_ = false;
  std::optional<Cause> previous_cause_;
  std::optional<Rank> previous_claim_;
  std::optional<Rank> claimed_;
  std::optional<LogTime> previous_time_;
  std::optional<LogTime> time_;
  std::string site_;
};

}  // namespace culprit
