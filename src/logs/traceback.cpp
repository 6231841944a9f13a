#include "logs/traceback.hpp"

#include <algorithm>
#include <utility>

#include "signatures/roles.hpp"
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

/// Strips an unknown prefix, given `model`, the prefix of another line. Numbers and names may differ between the two,
/// so the prefix ends after as many occurrences of the model's last separator.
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
  static const Regex named(R"(^.{0,60}?Rank (\d+)(?::|, node ).*(?:found NaN|found Inf|Unexpected result))");
  const std::optional<Regex::Groups> groups = contains(text, "Rank ") ? named.find(text) : std::nullopt;
  return groups ? as_rank(parse_integer((*groups)[1])) : std::nullopt;
}

std::string_view type_of(std::string_view exception) { return exception.substr(0, exception.find(':')); }

/// Whether a launcher only passes on a worker's exit or a signal, which other lines report.
bool is_passed_on(std::string_view text) {
  return contains_any(type_of(text),
                      {"ChildFailedError", "SignalException", "ProcessExitedException", "ProcessRaisedException"}) ||
         (contains(text, "CalledProcessError") && contains_any(text, {"torchrun", "torch.distributed"}));
}

/// Whether only a launcher, a driver or a server's front end raises this.
bool is_launchers(std::string_view text) {
  return contains_any(type_of(text), {"Rendezvous", "ActorDiedError", "RayActorError", "EngineDeadError"});
}

}  // namespace

std::optional<TracebackReader::Result> TracebackReader::read(const Line& line, const Catalog& catalog) {
  if (line.frame == Frame::torch_cpp || line.frame == Frame::nccl) {
    return std::nullopt;
  }
  if (const std::size_t column = cached_find<traceback_header>(line.body); column != std::string_view::npos) {
    begin(line, column);
    return std::nullopt;
  }
  after_exception_ = false;
  note_introduction(line);
  if (open_ == 0) {
    ignored_ = line.body.starts_with("Exception ignored");
    // The blank lines around that sentence may carry the same prefix as the frames.
    chained_ = cached_contains<"above exception">(line.body) || (chained_ && trim(line.body).size() <= prefix_.size());
    return std::nullopt;
  }
  if (const std::size_t edge = cached_find<"│", "╰">(line.body); edge != std::string_view::npos) {
    prefix_ = line.body.substr(0, line.body.substr(0, edge).find_last_not_of(' ') + 1);
    padding_ = edge - prefix_.size();
    read_boxed(line.body.substr(edge));
    after_indented_line_ = true;
    return std::nullopt;
  }
  if (const std::size_t frame = cached_find<"  File \"">(line.body); frame != std::string_view::npos) {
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
  Result result = complete(classify(text, line, catalog));
  Raised& raised = result.raised;
  result.rank = rank_with_nan(text);
  if (std::exchange(chained_, false) && !current_.is_workers) {
    const bool was_guess = previous_.kind.role == Role::wait && previous_.kind.basis == RoleBasis::words;
    const bool was_wait = previous_.kind.role == Role::wait && previous_.kind.basis != RoleBasis::signature;
    result.replaces_previous =
        raised.kind.basis == RoleBasis::signature &&
        ((was_guess && raised.kind.retry == Outlook::yes) || (was_wait && raised.kind.role == Role::wait));
    // An error raised while handling a more telling one is of the same kind.
    if (previous_.cause != Cause::exception && !result.replaces_previous) {
      raised.cause = previous_.cause;
      raised.kind = previous_.kind;
    }
  }
  previous_ = raised;
  if (std::exchange(ignored_, false) || is_passed_on(text)) {
    return std::nullopt;
  }
  result.by_launcher = result.by_launcher || is_launchers(text);
  after_exception_ = true;
  return result;
}

std::optional<TracebackReader::Result> TracebackReader::cut_short() const {
  if (open_ == 0 || ignored_ || current_.by_launcher || current_.is_workers || lines_left_ < patience - 1) {
    return std::nullopt;
  }
  return complete({.text = std::string("a traceback that is cut short"),
                   .kind = {.role = Role::after_effect, .signature = std::string("log-cut-short")}});
}

/// Only a line that reports an error introduces a traceback; any other line merely happens to precede it.
void TracebackReader::note_introduction(const Line& line) {
  const bool introduces = (line.origin.claimed || line.time) &&
                          cached_contains<"ERROR", "WARN", "CRITICAL", "rror", "ailed", "xception">(line.body);
  next_.claimed = introduces ? line.origin.claimed : std::nullopt;
  next_.claim_in_prose = introduces && line.origin.claim_in_prose;
  next_.time = introduces ? line.time : std::nullopt;
  next_.logged = Raised::Logged::no;
  if (introduces) {
    next_.logged = contains(line.body, "WARN") ? Raised::Logged::as_warning : Raised::Logged::as_error;
  }
}

void TracebackReader::begin(const Line& line, std::size_t column) {
  const std::string_view before = line.body.substr(0, column);
  const bool is_workers = std::exchange(after_exception_, false) && before.ends_with("Original ");
  // These quote a traceback that is printed elsewhere.
  if (!is_workers && contains_any(before, {"traceback : ", "Original ", "py_callstack"})) {
    return;
  }
  ++open_;
  lines_left_ = patience;
  if (is_workers) {
    current_.is_workers = true;
    return;
  }
  // The last of a chain of errors is as fatal as the first.
  const bool is_announced = std::exchange(is_fatal_next_, false) || (chained_ && current_.is_announced);
  current_ = next_;
  current_.is_announced = is_announced;
  if (line.origin.claimed) {
    current_.claimed = line.origin.claimed;
    current_.claim_in_prose = line.origin.claim_in_prose;
  }
  // PyTorch's exception hook, which adds the rank, runs only for an exception that nothing caught.
  current_.by_hook = line.by_hook && column == 0;
}

void TracebackReader::read_frame(std::string_view text) {
  if (current_.is_workers) {
    return;
  }
  Cursor at(text);
  const auto file = at.skip("File \"") ? at.take_until("\", line ", text.size()) : std::nullopt;
  const auto number = file ? at.number() : std::nullopt;
  if (!number || !at.skip(", in ")) {
    if (current_.innermost_code.empty()) {
      current_.innermost_code = text;
    }
    return;
  }
  add_frame(*file, *number, at.rest());
}

/// "│ /srv/train.py:88 in train_step    │", or the line of code that it marks: "│ ❱ 88 │   loss = model(batch) │".
void TracebackReader::read_boxed(std::string_view text) {
  static const Regex frame(R"(^│ (\S+):(\d+) in (\S*))");
  if (const std::optional<Regex::Groups> groups = frame.find(text)) {
    add_frame((*groups)[1], parse_integer((*groups)[2]).value_or(0), (*groups)[3]);
  } else if (contains(text, "❱")) {
    current_.innermost_code = text;
  }
}

void TracebackReader::add_frame(std::string_view file, std::int64_t line, std::string_view function) {
  if (!std::exchange(current_.has_frames, true)) {
    current_.from_top_level = function == "<module>" || function == "_run_module_as_main";
  }
  current_.innermost_file = file;
  current_.innermost_function = function;
  current_.innermost_code.clear();
  current_.may_wait = contains(file, "torch/distributed/") || function == "_engine_run_backward";
  // A launcher that dies of its own error has run no rank's code.
  current_.by_launcher = current_.by_launcher || file.ends_with("torch/distributed/launcher/api.py");
  if (!is_library_frame(file)) {
    current_.site = format_site(file, line, function);
    current_.own_site = contains(file, "-packages/") ? current_.own_site : current_.site;
  }
}

Raised TracebackReader::classify(std::string_view text, const Line& line, const Catalog& catalog) const {
  if (const std::optional<SignatureMatch> match = find_signature(catalog.site_patterns(), text, true)) {
    return make_site_error(text, *match->signature);
  }
  Raised raised = make_raised(text, catalog.known_errors());
  if (raised.kind.basis == RoleBasis::signature) {
    return raised;
  }
  if (current_.is_workers) {
    // A data-loader worker waits for no rank, whatever its error says.
    return {.text = raised.text, .cause = Cause::exception};
  }
  if (is_in_communication(current_.innermost_file, current_.innermost_code)) {
    return make_raised(text, catalog.known_errors(), true);
  }
  // Another process's line, or the end of the file, may have cut this one before the words that blame a peer.
  const bool is_half_a_name = !contains(text, ":") && !text.ends_with("Error");
  const bool may_be_cut = raised.cause && (line.is_unfinished || !line.rest.empty() || is_half_a_name);
  if (may_be_cut && current_.may_wait) {
    return make_raised(text, catalog.known_errors(), true);
  }
  if (may_be_cut && may_begin_after_effect(text, catalog.known_errors())) {
    return {.text = raised.text, .kind = {.role = Role::after_effect}};
  }
  return raised;
}

TracebackReader::Result TracebackReader::complete(Raised raised) const {
  raised.presumed = !current_.by_hook && !raised.fatal;
  raised.fatal = raised.fatal || current_.by_hook || current_.from_top_level || current_.is_announced;
  raised.site = current_.site;
  raised.own_site = current_.own_site != current_.site ? current_.own_site : "";
  raised.call = clip(current_.innermost_function, 60);
  raised.has_traceback = true;
  raised.logged = current_.logged;
  return {.raised = std::move(raised),
          .claimed = current_.claimed,
          .claim_in_prose = current_.claim_in_prose,
          .time = current_.time,
          .replaces_previous = current_.is_workers,
          .by_launcher = current_.by_launcher};
}

std::optional<Raised> read_bare_exception(std::string_view text, const Catalog& catalog) {
  if (!is_exception_line(text, false) || !contains(text, ": ") || text.starts_with("Error") || is_passed_on(text) ||
      is_launchers(text)) {
    return std::nullopt;
  }
  Raised raised = make_raised(text, catalog.known_errors());
  raised.has_traceback = true;
  raised.presumed = true;
  return raised;
}

}  // namespace culprit
