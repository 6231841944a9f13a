#include "logs/read_log.hpp"

#include <map>
#include <tuple>

#include "hosts/kernel_log.hpp"
#include "logs/context.hpp"
#include "logs/failure_summary.hpp"
#include "logs/log_builder.hpp"
#include "logs/stack_dump.hpp"
#include "logs/traceback.hpp"
#include "logs/unwrap.hpp"
#include "signatures/roles.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

/// Whether a last line with no line end stops inside a message of PyTorch's, or inside its prefix. The file was then
/// cut while the ranks were reporting, and a rank that is silent in it may only have been next.
bool is_cut_alarm(const Line& line, std::string_view text) {
  if (line.frame == Frame::torch_cpp) {
    return !text.ends_with('.') && !text.ends_with('!');
  }
  const bool is_in_prefix = line.body.starts_with('[') && !contains(line.body, "]");
  return line.frame == Frame::none && (is_in_prefix || (line.origin.rank && line.body.empty()));
}

class LogParser {
 public:
  LogParser(const Catalog& catalog, bool keeps_context) : catalog_(catalog), keeps_context_(keeps_context) {}

  void read(std::string_view text, std::uint64_t number) {
    const std::size_t quoted = builder_.quoted_count();
    const bool is_kernels = read_line(text, number);
    if (keeps_context_) {
      context_.read(text, number, is_kernels || builder_.quoted_count() > quoted);
      if (context_.is_crowded()) {
        drop_unused_context();
      }
    }
  }

  void skip_steps() { builder_.skip_steps(); }
  void end_mid_line() { is_unfinished_ = true; }

  void finish(FileFacts& facts) && {
    read_end();
    if (keeps_context_) {
      drop_unused_context();
    }
    facts.log = std::move(builder_).finish();
    facts.hosts = std::move(kernel_).finish();
    facts.context = std::move(context_).finish();
  }

 private:
  /// The records that span lines. Each writer has its own, so that their lines may interleave.
  struct Records {
    TracebackReader traceback;
    FailureSummaryReader summary;
    StackReader stack;
  };
  using Writer =
      std::tuple<std::optional<Rank>, std::optional<LocalRank>, std::optional<int>, std::optional<Pid>, std::string>;

  /// Whether the line is the kernel's.
  bool read_line(std::string_view text, std::uint64_t number) {
    if (is_own_verdict(text, number)) {
      return false;
    }
    if (contains(text, folded_lines_mark)) {
      builder_.note_gap();
      text = text.substr(0, text.rfind(" [repeated "));
    }
    Line line = peel(text);
    if (line.frame == Frame::none && !line.origin.rank && kernel_.read(text, number)) {
      return true;
    }
    if (!trim(line.body).empty() || line.origin.rank) {
      last_text_ = text;
      last_number_ = number;
    }
    line.is_unfinished = is_unfinished_;
    read_message(line, number);
    while (!line.rest.empty()) {
      line = peel_rest(line);
      line.is_unfinished = is_unfinished_;
      read_message(line, number);
    }
    return false;
  }

  void drop_unused_context() {
    std::vector<std::uint64_t> cited = builder_.quoted_lines();
    append(cited, kernel_.lines());
    context_.keep_around(std::move(cited));
  }

  /// What the last line shows only by being the last.
  void read_end() {
    const Line line = peel(last_text_);
    if (last_number_ == 0) {
      return;
    }
    if (is_unfinished_ && is_cut_alarm(line, last_text_)) {
      builder_.note_gap();
    }
    if (builder_.has_event_on(last_number_) || line.frame != Frame::none) {
      return;
    }
    if (std::optional<TracebackReader::Result> cut = records_of(line).traceback.cut_short()) {
      add_traceback(std::move(*cut), line, last_number_);
    } else if (std::optional<Raised> raised = read_bare_exception(line.body)) {
      builder_.add(std::move(*raised), line, last_number_);
    }
  }

  /// culprit-collect prints its verdict into the job's output, and a verdict quotes log lines.
  bool is_own_verdict(std::string_view text, std::uint64_t number) {
    // The closing line may lie outside the windows.
    constexpr std::uint64_t longest_verdict = 100;
    if (text.ends_with("culprit-collect: the verdict begins")) {
      verdict_ends_ = number + longest_verdict;
    } else if (text.ends_with("culprit-collect: the verdict ends")) {
      verdict_ends_ = number;
    }
    return number <= verdict_ends_;
  }

  Records& records_of(const Line& line) {
    const Origin& origin = line.origin;
    const auto writer = std::tie(origin.rank, origin.local, origin.task, origin.pid, origin.stream);
    const auto known = records_.find(writer);
    return known != records_.end() ? known->second : records_[writer];
  }

  void read_message(const Line& line, std::uint64_t number) {
    std::optional<Message> message = catalog_.match(line);
    if (message) {
      // Most lines here are steps, which need no copy.
      std::optional<Line> quoted;
      if (line.frame == Frame::none && !line.origin.rank && is_alarm(message->event)) {
        quoted.emplace(line).origin.rank = records_of(line).summary.quoted_rank();
      }
      builder_.add(std::move(message->event), quoted ? *quoted : line, number, message->pattern->frequency);
    }
    // What stands before another message is its prefix, or a progress bar, and no part of a record.
    const bool may_be_of_record = line.frame == Frame::torch_python ||
                                  (line.frame == Frame::none && (line.rest.empty() || contains(line.body, "Error")));
    if (!may_be_of_record || !read_records(line, number)) {
      read_signatures(line, number, message && is_any<Raised>(message->event));
    }
    builder_.note_writer(line, number);
  }

  /// Whether the line is the exception of a traceback.
  bool read_records(const Line& line, std::uint64_t number) {
    Records& records = records_of(line);
    if (std::optional<TracebackReader::Result> result = records.traceback.read(line, catalog_.site_patterns())) {
      add_traceback(std::move(*result), line, number);
      return true;
    }
    if (std::optional<Event> exit = records.summary.read(line.body)) {
      builder_.add(std::move(*exit), line, number);
    } else if (std::optional<StackReader::Result> found = records.stack.read(line.body)) {
      Line attributed = line;
      attributed.origin.pid = found->pid ? found->pid : line.origin.pid;
      builder_.add(std::move(found->stack), attributed, number, Frequency::repeated);
    }
    return false;
  }

  void add_traceback(TracebackReader::Result result, Line line, std::uint64_t number) {
    line.origin.claimed = result.claimed;
    line.origin.claim_in_prose = result.claim_in_prose;
    line.origin.rank = line.origin.rank ? line.origin.rank : result.rank;
    line.time = line.time ? line.time : result.time;
    if (result.replaces_previous) {
      builder_.withdraw_last_error(line.origin);
    }
    builder_.add(std::move(result.raised), line, number);
  }

  void read_signatures(const Line& line, std::uint64_t number, bool is_known_error) {
    if (const std::optional<SignatureMatch> site = find_signature(catalog_.site_patterns(), line.body, false)) {
      Raised raised = make_raised(line.body, *site->signature);
      raised.pattern = site->signature->name;
      Line attributed = line;
      attributed.origin.rank = site->rank ? site->rank : line.origin.rank;
      builder_.add(std::move(raised), attributed, number);
    } else if (const auto known = is_known_error ? std::nullopt : catalog_.find_known_error(line.body)) {
      builder_.add(make_raised(line.body.substr(known->start), *known->signature), line, number);
    }
  }

  const Catalog& catalog_;
  bool keeps_context_;
  ContextKeeper context_;
  LogBuilder builder_;
  KernelLogReader kernel_;
  std::string last_text_;
  std::uint64_t last_number_ = 0;
  bool is_unfinished_ = false;
  std::uint64_t verdict_ends_ = 0;
  std::map<Writer, Records, std::less<>> records_;
};

}  // namespace

void read_log(Stream& stream, const Catalog& catalog, FileFacts& facts, const SeekableLog& seekable,
              bool keep_context) {
  constexpr std::size_t enough_of_a_paste = std::size_t{32} << 10U;
  constexpr std::uint64_t worth_seeking = std::uint64_t{1} << 20U;
  LogParser parser(catalog, keep_context);
  Unwrapper unwrapper(find_wrap_width(stream.peek(enough_of_a_paste)),
                      [&](std::string_view text, std::uint64_t number) { parser.read(text, number); });
  const LineSink sink{.read = [&](std::string_view text, std::uint64_t number) { unwrapper.read(text, number); },
                      .skip_steps = [&] { parser.skip_steps(); },
                      .end_mid_line = [&] { parser.end_mid_line(); }};
  try {
    if (seekable.file != nullptr && seekable.file->size() > worth_seeking) {
      read_windows(seekable, catalog, sink);
    } else {
      read_windows(stream, catalog, sink);
    }
  } catch (const ReadError& error) {
    facts.problems.emplace_back(error.what());
  }
  unwrapper.finish();
  std::move(parser).finish(facts);
  if (facts.log) {
    facts.log->has_gaps = facts.log->has_gaps || !facts.problems.empty();
    facts.log->in_container = facts.log->in_container || unwrapper.saw_container();
  }
}

}  // namespace culprit
