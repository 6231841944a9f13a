#include "logs/prefix.hpp"

#include <array>

#include "timeline/stamp.hpp"
#include "util/cursor.hpp"
#include "util/literal_search.hpp"
#include "util/shape_cache.hpp"

namespace culprit {

#define MESSAGES(list)
#define LABEL(reader) bool reader(Cursor& at, Line& line);
#include "logs/catalog/emitters.def"

namespace {

constexpr std::size_t longest_unknown_prefix = 96;

bool is_not_space(char c) { return c != ' '; }

/// The innermost timestamp wins, since it is the nearest to the event.
void note_time(Line& line, std::optional<LogTime> time) { line.time = time ? time : line.time; }

// Each reader below takes one prefix off the cursor. One that fails leaves the line as it was.

/// "[rank3]:" from PyTorch, or "[default3]:" from torchrun's --tee.
bool read_rank_label(Cursor& at, Line& line) {
  if (!at.skip("[")) {
    return false;
  }
  const std::string_view role = at.take_while([](char c) { return is_letter(c) || c == '_'; });
  const std::string_view digits = at.digits();
  if (role.empty() || digits.empty() || !at.skip("]:")) {
    return false;
  }
  if (role != "rank") {
    line.origin.local = as_rank<LocalRank>(Cursor(digits).number());
    return true;
  }
  if (line.origin.rank && !line.origin.local) {
    line.origin.local = static_cast<LocalRank>(*line.origin.rank);
    line.origin.local_spelt_rank = true;
  }
  line.origin.rank = as_rank(Cursor(digits).number());
  line.by_hook = at.skip(" ");
  // PyTorch writes a space before a traceback, so this label is the launcher's.
  line.origin.local_spelt_rank =
      line.origin.local_spelt_rank || (!line.by_hook && !line.origin.local && at.rest().starts_with("Traceback ("));
  return true;
}

/// "2026-01-05 10:00:00,123 ", in brackets or not, with a "T" and a zone or not.
bool read_timestamp(Cursor& at, Line& line) {
  const bool bracketed = at.skip("[");
  const std::optional<Stamp> stamp = read_iso_stamp(at);
  if (!stamp) {
    return false;
  }
  if (bracketed && !at.skip("]")) {
    line.origin.claimed = tensor_parallel_rank(at.take_until("]", 40).value_or(""));
  }
  if (!at.skip(" | ") && !at.skip(") - ")) {
    at.skip_one_of(" \t");
  }
  if (stamp->zone) {
    line.wrapper_time = stamp->time;
  } else {
    note_time(line, stamp->time);
  }
  return true;
}

/// "Jan  5 10:00:00 node1 python[1234]: " from the journal or syslog.
bool read_journal_label(Cursor& at, Line& line) {
  const std::optional<LogTime> time = read_syslog_stamp(at);
  if (!time || !at.skip(" ") || at.take_while(is_host_character).empty() || !at.skip(" ") ||
      !at.take_while(is_not_space).ends_with(':')) {
    return false;
  }
  at.skip(" ");
  line.wrapper_time = time;
  return true;
}

/// "[E901 05:20:03.118859045 ProcessGroupNCCL.cpp:632] ", or before PyTorch 2.4 "[E ProcessGroupNCCL.cpp:828] ".
bool read_cpp_frame(Cursor& at, Line& line) {
  const char level = at.skip("[") ? at.peek() : '\0';
  if (level == '\0' || !at.skip_one_of("EWIFV")) {
    return false;
  }
  const std::optional<LogTime> time = is_digit(at.peek()) ? read_glog_stamp(at) : std::nullopt;
  const std::string_view file = at.skip(" ") ? at.take_while(is_host_character) : "";
  if (!cached_contains<".">(file) || !at.skip(":") || !at.number() || !at.skip("]")) {
    return false;
  }
  at.skip(" ");
  note_time(line, time);
  line.frame = Frame::torch_cpp;
  line.frame_has_time = time.has_value();
  line.is_error = level == 'E' || level == 'F';
  return true;
}

/// "W1225 05:43:34.342000 19315 torch/distributed/run.py:852] ". Real glog writes C++ lines in this shape too.
bool read_python_frame(Cursor& at, Line& line) {
  const char level = at.peek();
  const std::optional<LogTime> time = at.skip_one_of("EWIFVC") ? read_glog_stamp(at) : std::nullopt;
  at.skip_spaces();
  const auto pid = time ? at.number() : std::nullopt;
  const std::string_view place = pid && at.skip(" ") ? at.take_while(is_not_space) : "";
  if (!place.ends_with(']')) {
    return false;
  }
  at.skip(" ");
  note_time(line, time);
  line.frame_has_time = true;
  line.frame = contains(place, ".py:") ? Frame::torch_python : Frame::torch_cpp;
  line.is_error = line.frame == Frame::torch_cpp && (level == 'E' || level == 'F');
  if (line.frame == Frame::torch_python && !line.origin.pid) {
    line.origin.pid = pid;
  }
  return true;
}

/// "host:1234:1240 [0] ", before "NCCL INFO" or "file:line NCCL WARN".
bool read_nccl_frame(Cursor& at, Line& line) {
  const std::string_view host = at.take_while(is_host_character);
  const auto pid = !host.empty() && at.skip(":") ? at.number() : std::nullopt;
  if (!pid || !at.skip(":") || !at.number() || !at.skip(" [") || !at.number() || !at.skip("] ") ||
      !contains(at.rest(), "NCCL ")) {
    return false;
  }
  line.origin.host = SharedText::of_name(clip(host, 100));
  line.origin.pid = pid;
  line.frame = Frame::nccl;
  return true;
}

using PrefixReader = bool (*)(Cursor&, Line&);

bool read_any_prefix(Cursor& at, Line& line) {
  constexpr std::array readers = {read_rank_label,   read_cpp_frame, read_timestamp, read_python_frame, read_nccl_frame,
#define MESSAGES(list)
#define LABEL(reader) reader,
#include "logs/catalog/emitters.def"
                                  read_journal_label};
  for (const PrefixReader reader : readers) {
    if (Cursor attempt = at; reader(attempt, line)) {
      at = attempt;
      return true;
    }
  }
  return false;
}

bool begins_with(PrefixReader reader, std::string_view text) {
  Cursor at(text);
  Line scratch;
  return reader(at, scratch);
}

/// Where a message begins, if the bracket at `at` is part of its prefix.
std::optional<std::size_t> find_message_at_bracket(std::string_view body, std::size_t at) {
  const std::string_view rest = body.substr(at);
  const bool is_label = rest.starts_with("[rank") || rest.starts_with("[default");
  if (begins_with(is_label ? read_rank_label : read_cpp_frame, rest) ||
      (rest.starts_with("[1,") && begins_with(read_mpi_label, rest))) {
    return at;
  }
  if (at <= 2 || body[at - 1] != ' ' || !is_digit(body[at - 2])) {
    return std::nullopt;
  }
  std::size_t start = at - 1;
  while (start > 0 && (is_host_character(body[start - 1]) || body[start - 1] == ':')) {
    --start;
  }
  return start > 0 && begins_with(read_nccl_frame, body.substr(start)) ? std::optional(start) : std::nullopt;
}

/// Where a message begins that follows a progress bar, an unknown prefix or another process's unfinished line.
std::size_t find_next_message(std::string_view body) {
  constexpr std::size_t glog_date_length = std::string_view("W1225 05").size();
  std::size_t bracket = body.find('[', 1);
  std::size_t colon = body.find(':', glog_date_length + 1);
  while (std::min(bracket, colon) != std::string_view::npos) {
    if (bracket < colon) {
      if (const std::optional<std::size_t> start = find_message_at_bracket(body, bracket)) {
        return *start;
      }
      bracket = body.find('[', bracket + 1);
    } else if (body[colon - 3] == ' ' && begins_with(read_python_frame, body.substr(colon - glog_date_length))) {
      return colon - glog_date_length;
    } else {
      colon = body.find(':', colon + 1);
    }
  }
  return body.size();
}

/// Whether any text of this shape can hold a further message. With all digits set to 1, every date, time and rank is
/// valid. A prefix that find_next_message() learns to find must be valid then, too.
bool may_hold_next_message(std::string_view body) {
  std::string ones(body);
  std::ranges::replace_if(ones, is_digit, '1');
  return find_next_message(ones) < ones.size();
}

/// Finds a line's own timestamp behind a short unknown prefix.
std::size_t find_timestamp_behind_prefix(std::string_view body) {
  const std::string_view head = body.substr(0, longest_unknown_prefix);
  for (std::size_t year = head.find("20", 2); year != std::string_view::npos; year = head.find("20", year + 1)) {
    const std::size_t start = year - (body[year - 1] == '[' ? 1 : 0);
    const std::string_view before = body.substr(0, start);
    if (!is_word(before.back()) && begins_with(read_timestamp, body.substr(start)) &&
        !contains_any(before, {"Error", " AT "})) {
      return start;
    }
  }
  return body.size();
}

/// Finds a label with the writer's pid behind a short unknown prefix.
std::size_t find_process_label_behind_prefix(std::string_view body) {
  const std::string_view head = body.substr(0, longest_unknown_prefix);
  if (!cached_contains<" pid=", "(PID:", "] torch.">(body.substr(0, 2 * longest_unknown_prefix))) {
    return body.size();
  }
  for (std::size_t start = head.find_first_of("[(", 1); start < head.size() - 1;
       start = head.find_first_of("[(", start + 1)) {
    Cursor at(body.substr(start));
    // "(pid=123)" is as likely to be part of a sentence.
    if (Line scratch;
        head[start - 1] == ' ' && head[start + 1] != 'p' && read_any_prefix(at, scratch) && scratch.origin.pid) {
      return start;
    }
  }
  return body.size();
}

/// The "[rank 3]", "[RANK: 3]" or "rank=3" that an application puts near the front of its own lines.
void read_claim(std::string_view body, Origin& origin) {
  if (!cached_contains<"ank", "ANK">(body.substr(0, longest_unknown_prefix))) {
    return;
  }
  const std::string head = lower_case(body.substr(0, longest_unknown_prefix));
  const std::size_t word = head.find("rank");
  if (word == std::string::npos) {
    return;
  }
  const std::string_view before = std::string_view(head).substr(0, word);
  const bool is_global = before.ends_with("global_") || before.ends_with("global ");
  if (!is_global && (before.ends_with("local ") || before.ends_with("node ") ||
                     (!before.empty() && is_host_character(before.back())))) {
    return;
  }
  Cursor at(std::string_view(head).substr(word + 4));
  const bool assigned = at.skip_one_of("=:");
  at.skip_spaces();
  const auto rank = as_rank(at.number());
  const bool is_label = before.ends_with('[') || assigned || (before.empty() && at.peek() == ':');
  // The library's own messages spell a rank within a group the same way.
  if (rank && is_label && !contains_any(body, {"CCL", "[TC]", "monitoredBarrier", "retryLimit", "Child process"})) {
    origin.claimed = rank;
    origin.claim_in_prose = !before.ends_with('[') && !is_global;
  }
}

void peel_onto(Line& line, std::string_view text) {
  Cursor at(text);
  while (line.frame == Frame::none && read_any_prefix(at, line)) {
  }
  std::size_t end = once_per_shape<may_hold_next_message>(at.rest()) ? find_next_message(at.rest()) : at.rest().size();
  if (line.frame == Frame::none && !line.time) {
    end = std::min(end, find_timestamp_behind_prefix(at.rest()));
  }
  if (line.frame == Frame::none && !line.origin.pid && !line.origin.rank) {
    end = std::min(end, find_process_label_behind_prefix(at.rest()));
  }
  line.body = at.rest().substr(0, end);
  line.rest = at.rest().substr(end);
  if (line.frame == Frame::none && !line.origin.claimed) {
    read_claim(line.body, line.origin);
  }
}

}  // namespace

std::optional<Rank> tensor_parallel_rank(std::string_view label) {
  const std::size_t start = label.find("TP");
  if (start == std::string_view::npos || contains_any(label, {"DP", "PP"})) {
    return std::nullopt;
  }
  return as_rank(Cursor(label.substr(start + 2)).number());
}

Line peel(std::string_view text) {
  Line line;
  peel_onto(line, text);
  return line;
}

Line peel_rest(const Line& line) {
  Line next{.origin = {.local = line.origin.local, .task = line.origin.task, .stream = line.origin.stream},
            .wrapper_time = line.wrapper_time};
  if (line.frame == Frame::none) {
    next.origin.pid = line.origin.pid;
  }
  peel_onto(next, line.rest);
  return next;
}

}  // namespace culprit
