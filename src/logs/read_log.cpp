#include "logs/read_log.hpp"

#include <map>
#include <tuple>

#include "logs/failure_summary.hpp"
#include "logs/log_builder.hpp"
#include "logs/traceback.hpp"
#include "logs/windows.hpp"

namespace culprit {
namespace {

class LogParser {
 public:
  explicit LogParser(const Catalog& catalog) : catalog_(catalog) {}

  void read(std::string_view text, std::uint64_t number) {
    Line line = peel(strip_escapes(text, buffer_));
    read_message(line, number);
    while (!line.rest.empty()) {
      line = peel_rest(line);
      read_message(line, number);
    }
  }

  Log finish() && { return std::move(builder_).finish(); }

 private:
  /// The records that span lines. Each writer has its own, so that their lines may interleave.
  struct Records {
    TracebackReader traceback;
    FailureSummaryReader summary;
  };
  using Writer = std::tuple<std::optional<Rank>, std::optional<LocalRank>, std::optional<int>>;

  void read_message(const Line& line, std::uint64_t number) {
    if (std::optional<Message> message = catalog_.match(line)) {
      builder_.add(std::move(message->event), line, number, message->pattern->frequency);
    }
    if (line.frame == Frame::none || line.frame == Frame::torch_python) {
      read_records(line, number);
    }
    builder_.note_writer(line, number);
  }

  void read_records(const Line& line, std::uint64_t number) {
    Records& records = records_[Writer(line.origin.rank, line.origin.local, line.origin.task)];
    if (std::optional<TracebackReader::Result> result = records.traceback.read(line)) {
      Line attributed = line;
      attributed.origin.claimed = result->claimed;
      attributed.time = line.time ? line.time : result->time;
      builder_.add(std::move(result->raised), attributed, number);
    } else if (std::optional<WorkerExit> exit = records.summary.read(line.body)) {
      builder_.add(std::move(*exit), line, number);
    }
  }

  const Catalog& catalog_;
  LogBuilder builder_;
  std::map<Writer, Records> records_;
  std::string buffer_;
};

}  // namespace

void read_log(Stream& stream, const Catalog& catalog, FileFacts& facts) {
  LogParser parser(catalog);
  try {
    read_windows(stream, catalog.window_needles(),
                 [&](std::string_view text, std::uint64_t number) { parser.read(text, number); });
  } catch (const ReadError& error) {
    facts.problems.emplace_back(error.what());
  }
  facts.log = std::move(parser).finish();
}

}  // namespace culprit
