#include "logs/stack_dump.hpp"

#include <utility>

#include "util/cursor.hpp"
#include "util/literal_search.hpp"

namespace culprit {
namespace {

struct StackFrame {
  std::string_view file;
  std::int64_t line = 0;
  std::string_view function;
};

std::optional<StackFrame> parse_frame(std::string_view body) {
  if (Cursor at(body); at.take_until("File \"", body.size())) {
    const auto file = at.take_until("\", line ", body.size());
    const auto line = file ? at.number() : std::nullopt;
    return line && at.skip(" in ") ? std::optional(StackFrame{*file, *line, trim(at.rest())}) : std::nullopt;
  }
  const std::size_t open = body.rfind(" (");
  const std::size_t colon = body.rfind(':');
  if (open == std::string_view::npos || colon == std::string_view::npos || colon < open || !body.ends_with(')')) {
    return std::nullopt;
  }
  const std::string_view before = body.substr(0, open);
  return StackFrame{body.substr(open + 2, colon - open - 2), Cursor(body.substr(colon + 1)).number().value_or(0),
                    before.substr(before.rfind(' ') + 1)};
}

bool waits_for_peers(const StackFrame& frame) {
  return contains_any(frame.file, {"torch/distributed/", "torch/nn/parallel/"}) ||
         frame.function == "_engine_run_backward" ||
         (frame.function == "synchronize" && contains(frame.file, "torch/cuda/"));
}

}  // namespace

std::optional<StackReader::Result> StackReader::read(std::string_view body) {
  if (!open_ && !cached_contains<"Process ", "hread ">(body)) {
    return std::nullopt;
  }
  if (Cursor at(body); !contains(body, "Parent Process") && at.take_until("Process ", 96)) {
    if (const auto pid = at.number(); pid && at.skip(": ")) {
      pid_ = pid;
      open_.reset();
      return std::nullopt;
    }
  }
  if (contains(body, "hread ") &&
      (body.ends_with(faulthandler_header) || (pid_ && contains_any(body, {"(idle)", "(active"})))) {
    open_.emplace();
    is_main_ = contains(body, main_thread);
    return std::nullopt;
  }
  const std::optional<StackFrame> frame = open_ ? parse_frame(body) : std::nullopt;
  if (!frame) {
    return std::nullopt;
  }
  // Only what lies inside the user's innermost frame counts: DDP and FSDP wrap the user's own code too.
  if (open_->site.empty() && is_library_frame(frame->file)) {
    open_->in_collective = open_->in_collective || (waits_for_peers(*frame) && !contains(frame->file, "/checkpoint/"));
  } else if (open_->site.empty()) {
    open_->site = format_site(frame->file, frame->line, frame->function);
  }
  if ((!is_main_ && frame->function != "<module>") || open_->site.empty()) {
    return std::nullopt;
  }
  return Result{*std::exchange(open_, std::nullopt), pid_};
}

}  // namespace culprit
