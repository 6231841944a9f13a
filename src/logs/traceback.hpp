#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "logs/prefix.hpp"
#include "model/event.hpp"
#include "signatures/signature.hpp"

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
    bool claim_in_prose = false;
    std::optional<LogTime> time;
    std::optional<Rank> rank;        ///< Where the exception's own text gives the global rank.
    bool replaces_previous = false;  ///< The error before this one only wrapped it, or led up to it.
  };

  /// The exception, once its line has come. A launcher's own tracebacks give nothing. The site's signatures come before
  /// the built-in ones.
  std::optional<Result> read(const Line& line, std::span<const Signature> site);

  /// For a log that ends in this writer's traceback, before its exception.
  std::optional<Result> cut_short() const;

 private:
  struct Traceback {
    bool by_hook = false;
    bool is_workers = false;  ///< A data-loader worker's, which the exception before it passed on.
    bool has_frames = false;
    bool from_top_level = false;
    Raised::Logged logged = Raised::Logged::no;
    std::optional<Rank> claimed;
    bool claim_in_prose = false;
    std::optional<LogTime> time;
    std::string site;
    std::string innermost_file;
    std::string innermost_code;
    bool may_wait = false;  ///< The innermost frame can raise a collective's error, among others.
  };

  void note_introduction(const Line& line);
  void begin(const Line& line, std::size_t column);
  void read_frame(std::string_view text);
  Raised classify(std::string_view text, const Line& line, std::span<const Signature> site) const;
  Result complete(Raised raised) const;

  int open_ = 0;  ///< Unlabelled processes that share a file interleave their tracebacks.
  int lines_left_ = 0;
  std::string prefix_;  ///< What stood before the last frame, and the spaces after that.
  std::size_t padding_ = 0;
  bool after_indented_line_ = false;
  bool after_exception_ = false;
  bool ignored_ = false;
  bool chained_ = false;
  Traceback current_;
  Traceback next_;  ///< What the line before a traceback says of it.
  Raised previous_;
};

/// The error on a line such as "torch.OutOfMemoryError: ...", for a log that was cut down to its last lines.
std::optional<Raised> read_bare_exception(std::string_view text);

}  // namespace culprit
