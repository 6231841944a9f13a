#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "logs/catalog.hpp"
#include "logs/prefix.hpp"
#include "model/event.hpp"
#include "signatures/signature.hpp"

namespace culprit {

constexpr DigitFreeLiteral traceback_header = "Traceback (most recent call last)";

/// Follows the Python tracebacks in the lines of one writer:
///   Traceback (most recent call last):
///     File "train.py", line 88, in train_step
///       loss = model(batch)
///   ValueError: bad sample
/// and those that the library rich draws in a box.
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
    bool by_launcher = false;
  };

  /// Returns the exception once its line is read. Nothing for one in which a launcher only passes on a worker's exit.
  std::optional<Result> read(const Line& line, const Catalog& catalog);

  /// Call when the writer has announced that its next traceback is fatal.
  void expect_fatal_error() { is_fatal_next_ = true; }

  /// For a log that ends in this writer's traceback, before its exception.
  std::optional<Result> cut_short() const;

 private:
  struct Traceback {
    bool by_hook = false;
    bool is_workers = false;  ///< From a data-loader worker, passed on by the exception before it.
    bool has_frames = false;
    bool from_top_level = false;
    bool is_announced = false;
    bool by_launcher = false;
    Raised::Logged logged = Raised::Logged::no;
    std::optional<Rank> claimed;
    bool claim_in_prose = false;
    std::optional<LogTime> time;
    std::string site;
    std::string own_site;
    std::string innermost_file;
    std::string innermost_function;
    std::string innermost_code;
    bool may_wait = false;  ///< The innermost frame can raise a collective's error, among others.
  };

  void note_introduction(const Line& line);
  void begin(const Line& line, std::size_t column);
  void read_frame(std::string_view text);
  void read_boxed(std::string_view text);
  void add_frame(std::string_view file, std::int64_t line, std::string_view function);
  Raised classify(std::string_view text, const Line& line, const Catalog& catalog) const;
  Result complete(Raised raised) const;

  int open_ = 0;  ///< Unlabelled processes that share a file interleave their tracebacks.
  int lines_left_ = 0;
  std::string prefix_;  ///< What stood before the last frame, and the spaces after that.
  std::size_t padding_ = 0;
  bool after_indented_line_ = false;
  bool after_exception_ = false;
  bool ignored_ = false;
  bool chained_ = false;
  bool is_fatal_next_ = false;
  Traceback current_;
  Traceback next_;  ///< What the line before a traceback says of it.
  Raised previous_;
};

/// The error on a line such as "torch.OutOfMemoryError: ...", for a log that was cut down to its last lines.
std::optional<Raised> read_bare_exception(std::string_view text, const Catalog& catalog);

}  // namespace culprit
