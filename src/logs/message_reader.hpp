#pragma once

#include <deque>
#include <map>
#include <memory>
#include <tuple>

#include "logs/catalog.hpp"
#include "logs/failure_summary.hpp"
#include "logs/log_builder.hpp"
#include "logs/stack_dump.hpp"
#include "logs/traceback.hpp"

namespace culprit {

/// Turns the messages of one file into events. It tries the catalog, the multi-line records and the signatures, and
/// finally guesses from the wording.
class MessageReader {
 public:
  /// `periodic_at` is for a file that is one of a series of snapshots.
  MessageReader(const Catalog& catalog, LogBuilder& builder, std::optional<LogTime> periodic_at)
      : catalog_(catalog), builder_(builder), periodic_at_(periodic_at) {}

  void read(const Line& line, std::uint64_t number);

  /// Reads the file's last line again, if it gave no event: it may be a cut-off traceback or a bare exception.
  void read_as_last(const Line& line, std::uint64_t number);

 private:
  /// Each writer has its own, so that their lines may interleave.
  struct Records {
    TracebackReader traceback;
    FailureSummaryReader summary;
    StackReader stack;
    std::unique_ptr<Follower> follower;
    OpenFollower* opened_by = nullptr;
    bool true_error_follows = false;
  };
  using Writer =
      std::tuple<std::optional<Rank>, std::optional<LocalRank>, std::optional<int>, std::optional<Pid>, SharedText>;

  struct LibraryError {
    Origin origin;
    std::uint64_t line = 0;
  };

  Records& records_of(const Line& line);
  void read_attributed(const Line& line, std::optional<Message> message, std::uint64_t number);
  void add_message(Message message, const Line& line, std::uint64_t number);
  bool read_true_error(const Line& line, std::uint64_t number);
  bool read_records(Records& records, const Line& line, std::uint64_t number);
  void follow(Records& records, const Line& line, std::uint64_t number);
  void add(Event event, const Line& line, std::uint64_t number, Frequency frequency);
  void add_traceback(TracebackReader::Result result, Line line, std::uint64_t number);
  void read_signatures(const Line& line, std::uint64_t number, bool is_known_error);
  void read_words(const Line& line, std::uint64_t number);

  const Catalog& catalog_;
  LogBuilder& builder_;
  std::optional<LogTime> periodic_at_;
  std::map<Writer, Records, std::less<>> records_;
  std::optional<Rank> quoted_rank_;
  std::uint64_t quotation_ends_ = 0;
  std::deque<LibraryError> library_errors_;  ///< The last few, the newest first.
  std::uint64_t last_alarm_ = 0;
};

}  // namespace culprit
