#include "logs/traceback.hpp"

#include <algorithm>
#include <utility>

#include "logs/error_text.hpp"
#include "util/cursor.hpp"

namespace culprit {
namespace {

// How many unrelated lines may come between a traceback's frames and its exception.
constexpr int patience = 50;

/// "pkg.ValueError: text" or "StopIteration". A name that does not say that it is an error counts only `after_frame`.
bool is_exception_line(std::string_view text, bool after_frame) {
  Cursor at(text);
  const std::string_view type = at.take_while([](char c) { return is_word(c) || c == '.'; });
  if (type.empty() || !(trim(at.rest()).empty() || at.skip(": ") || at.rest() == ":")) {
    return false;
  }
  const std::string_view name = type.substr(type.rfind('.') + 1);
  if (name.ends_with("Error") || name.ends_with("Exception") || name.ends_with("Interrupt")) {
    return true;
  }
  const bool is_class_name = name.size() > 1 && name[0] >= 'A' && name[0] <= 'Z' &&
                             std::ranges::any_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
  return after_frame && is_class_name && !name.ends_with("Warning");
}

/// Takes off a prefix that we do not know, given that of another line. Its numbers and names may differ, so it ends at
/// the same count of its last separator.
std::string_view strip_like(std::string_view body, std::string_view model, std::size_t padding) {
  if (model.empty()) {
    return body;
  }
  const bool ends_in_word = is_word(model.back());
  if (ends_in_word && padding == 0) {
    return body.substr(std::min(model.size(), body.size()));
  }
  const char separator = ends_in_word ? ' ' : model.back();
  std::size_t end = 0;
  for (auto count = std::ranges::count(model, separator) + (ends_in_word ? 1 : 0); count > 0; --count) {
    end = body.find(separator, end);
    if (end++ == std::string_view::npos) {
      return {};
    }
  }
  return body.substr(std::min(end + padding - (ends_in_word ? 1 : 0), body.size()));
}

/// Megatron's checks for NaN say whose loss or gradient it was: "Rank 5, node n3, device 5, iteration 12: ...".
std::optional<Rank> rank_with_nan(std::string_view text) {
  Cursor at(text);
  return tells_of_nan(text) && at.take_until("Rank ", 60) ? as_rank(at.number()) : std::nullopt;
}

bool is_launcher_exception(std::string_view text) {
  return contains_any(text.substr(0, text.find(':')),
                      {"ChildFailedError", "SignalException", "ProcessExitedException", "ProcessRaisedException",
                       "Rendezvous", "ActorDiedError", "RayActorError", "EngineDeadError"}) ||
         (contains(text, "CalledProcessError") && contains_any(text, {"torchrun", "torch.distributed"}));
}

}  // namespace

std::optional<TracebackReader::Result> TracebackReader::read(const Line& line) {
  if (line.frame == Frame::torch_cpp || line.frame == Frame::nccl) {
    return std::nullopt;
  }
  if (const std::size_t column = find_text(line.body, traceback_header); column != std::string_view::npos) {
    begin(line, column);
    return std::nullopt;
  }
  // Only a line that reports an error introduces a traceback; any other is just the one before it.
  const bool introduces = (line.origin.claimed || line.time) &&
                          contains_any(line.body, {"ERROR", "WARN", "CRITICAL", "rror", "ailed", "xception"});
  previous_claim_ = introduces ? line.origin.claimed : std::nullopt;
  previous_time_ = introduces ? line.time : std::nullopt;
  if (open_ == 0) {
    ignored_ = line.body.starts_with("Exception ignored");
    chained_ = contains(line.body, "above exception") || (chained_ && trim(line.body).empty());
    return std::nullopt;
  }
  if (const std::size_t frame = find_text(line.body, "  File \""); frame != std::string_view::npos) {
    prefix_ = line.body.substr(0, line.body.substr(0, frame).find_last_not_of(' ') + 1);
    padding_ = frame - prefix_.size();
  }
  const std::string_view text = strip_like(line.body, prefix_, padding_);
  if (text.starts_with(' ')) {
    read_frame(trim(text));
    after_indented_line_ = true;
    return std::nullopt;
  }
  if (!is_exception_line(text, std::exchange(after_indented_line_, false))) {
    open_ = --lines_left_ > 0 ? open_ : 0;
    return std::nullopt;
  }
  --open_;
  Raised raised = make_raised(text, fatal_ || from_top_level_);
  raised.presumed = !fatal_;
  raised.site = site_;
  // Another process's line cut this one short, and may have taken the words that blame a peer.
  if (!line.rest.empty() && ends_in_collective_ && raised.cause == Cause::exception) {
    raised.cause.reset();
  }
  // An error raised while handling a more telling one has the same cause.
  if (std::exchange(chained_, false) && previous_cause_ != Cause::exception) {
    raised.cause = previous_cause_;
  }
  previous_cause_ = raised.cause;
  if (std::exchange(ignored_, false) || is_launcher_exception(text)) {
    return std::nullopt;
  }
  return Result{std::move(raised), claimed_, time_, rank_with_nan(text)};
}

void TracebackReader::begin(const Line& line, std::size_t column) {
  // These quote a traceback that is told elsewhere, or that belongs to the exception before.
  if (contains_any(line.body.substr(0, column), {"traceback : ", "Original ", "py_callstack"})) {
    return;
  }
  ++open_;
  lines_left_ = patience;
  claimed_ = line.origin.claimed ? line.origin.claimed : previous_claim_;
  time_ = previous_time_;
  // PyTorch's exception hook, which adds the rank, runs only for an exception that nothing caught.
  fatal_ = line.origin.rank && column == 0;
  has_frames_ = false;
  from_top_level_ = false;
  site_.clear();
}

void TracebackReader::read_frame(std::string_view text) {
  Cursor at(text);
  const auto file = at.skip("File \"") ? at.take_until("\", line ", text.size()) : std::nullopt;
  const auto number = file ? at.number() : std::nullopt;
  if (!number || !at.skip(", in ")) {
    return;
  }
  if (!std::exchange(has_frames_, true)) {
    from_top_level_ = at.rest() == "<module>" || at.rest() == "_run_module_as_main";
  }
  ends_in_collective_ = contains(*file, "torch/distributed/") || at.rest() == "_engine_run_backward";
  // A launcher that dies of its own error has run no rank's code.
  ignored_ = ignored_ || file->ends_with("torch/distributed/launcher/api.py");
  if (!is_library_frame(*file)) {
    site_ = format_site(*file, *number, at.rest());
  }
}

}  // namespace culprit
