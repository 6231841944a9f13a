#include "logs/read_log.hpp"

#include "hosts/kernel_log.hpp"
#include "logs/checkpoints.hpp"
#include "logs/context.hpp"
#include "logs/frame_skipper.hpp"
#include "logs/log_builder.hpp"
#include "logs/message_reader.hpp"
#include "logs/unwrap.hpp"
#include "timeline/stamp.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

/// Whether a last line with no line end stops inside a PyTorch message or its prefix. The file was then cut while the
/// ranks were reporting, so a rank that is silent in it may just have been about to report.
bool is_cut_alarm(const Line& line, std::string_view text) {
  if (line.frame == Frame::torch_cpp) {
    return !text.ends_with('.') && !text.ends_with('!');
  }
  const bool is_in_prefix = line.body.starts_with('[') && !contains(line.body, "]");
  return line.frame == Frame::none && (is_in_prefix || (line.origin.rank && line.body.empty()));
}

/// PyTorch's debug server names the files that it writes every minute "stacks_20261008_091400.txt".
std::optional<LogTime> find_snapshot_time(std::string_view name) {
  const std::optional<Stamp> stamp = contains(name, ".txt") ? find_stamp(base_name(name)) : std::nullopt;
  return stamp ? std::optional(stamp->time) : std::nullopt;
}

class LogParser {
 public:
  LogParser(const Catalog& catalog, std::string_view name, bool keeps_context)
      : keeps_context_(keeps_context),
        builder_(catalog.watched_templates()),
        frames_(catalog),
        messages_(catalog, builder_, find_snapshot_time(name)) {}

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
  /// Whether the line is the kernel's.
  bool read_line(std::string_view text, std::uint64_t number) {
    if (frames_.skips(text) || is_own_verdict(text, number)) {
      return false;
    }
    if (cached_contains<folded_lines_mark>(text)) {
      builder_.note_gap();
      text = text.substr(0, text.rfind(" [repeated "));
    }
    Line line = peel(text);
    inherit_wrapper(line.origin, number);
    if (line.frame == Frame::none && !line.origin.rank && kernel_.read(text, number)) {
      return true;
    }
    if (!trim(line.body).empty() || line.origin.rank) {
      last_text_ = text;
      last_number_ = number;
    }
    line.is_unfinished = is_unfinished_;
    messages_.read(line, number);
    frames_.note(text, line, builder_.has_event_on(number));
    while (!line.rest.empty()) {
      line = peel_rest(line);
      line.is_unfinished = is_unfinished_;
      messages_.read(line, number);
    }
    return false;
  }

  /// A progress bar's carriage returns cut a line into pieces, and only the first has the wrapper's label.
  void inherit_wrapper(Origin& origin, std::uint64_t number) {
    if (std::exchange(wrapped_line_, number) != number) {
      wrapper_ = origin.stream;
    } else if (origin.stream.empty()) {
      origin.stream = wrapper_;
    }
  }

  void drop_unused_context() {
    std::vector<std::uint64_t> cited = builder_.quoted_lines();
    append(cited, kernel_.lines());
    context_.keep_around(std::move(cited));
  }

  /// Handles what the last line shows by being the last: a log that was cut, or that ends in an error.
  void read_end() {
    const Line line = peel(last_text_);
    if (last_number_ == 0) {
      return;
    }
    if (is_unfinished_ && is_cut_alarm(line, last_text_)) {
      builder_.note_gap();
    }
    if (!builder_.has_event_on(last_number_) && line.frame == Frame::none) {
      messages_.read_as_last(line, last_number_);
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

  bool keeps_context_;
  ContextKeeper context_;
  LogBuilder builder_;
  FrameSkipper frames_;
  MessageReader messages_;
  KernelLogReader kernel_;
  SharedText wrapper_;
  std::uint64_t wrapped_line_ = 0;
  std::string last_text_;
  std::uint64_t last_number_ = 0;
  bool is_unfinished_ = false;
  std::uint64_t verdict_ends_ = 0;
};

}  // namespace

void read_log(Stream& stream, const Catalog& catalog, FileFacts& facts, const LogAccess& access, bool keep_context) {
  constexpr std::size_t enough_of_a_paste = std::size_t{32} << 10U;
  constexpr std::uint64_t worth_seeking = std::uint64_t{1} << 20U;
  LogParser parser(catalog, facts.name, keep_context);
  Unwrapper unwrapper(find_wrap_width(stream.peek(enough_of_a_paste)),
                      [&](std::string_view text, std::uint64_t number) { parser.read(text, number); });
  std::vector<CheckpointLine> checkpoints;
  const LineSink sink{.read = [&](std::string_view text, std::uint64_t number) { unwrapper.read(text, number); },
                      .skip_steps = [&] { parser.skip_steps(); },
                      .end_mid_line = [&] { parser.end_mid_line(); },
                      .checkpoint = [&](const CheckpointLine& line) { keep_checkpoint(line, checkpoints); }};
  try {
    if (access.file != nullptr && access.file->size() > worth_seeking) {
      read_windows(access, catalog, sink);
    } else {
      read_windows(stream, catalog, sink, access.reads_ahead);
    }
  } catch (const ReadError& error) {
    facts.problems.emplace_back(error.what());
  }
  unwrapper.finish();
  std::move(parser).finish(facts);
  if (facts.log) {
    facts.log->has_gaps = facts.log->has_gaps || !facts.problems.empty();
    facts.log->in_container = facts.log->in_container || unwrapper.saw_container();
    facts.log->checkpoints = std::move(checkpoints);
  }
}

}  // namespace culprit
