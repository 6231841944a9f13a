#include "logs/prefix.hpp"

#include <array>

#include "util/cursor.hpp"

namespace culprit {
namespace {

bool is_host_character(char c) { return is_word(c) || c == '-' || c == '.'; }
bool is_not_space(char c) { return c != ' '; }

/// "03:22:41" and any fraction.
std::optional<LogTime> read_clock(Cursor& at, std::int64_t month, std::int64_t day) {
  const auto hour = at.number();
  const auto minute = at.skip(":") ? at.number() : std::nullopt;
  const auto second = at.skip(":") ? at.number() : std::nullopt;
  if (!hour || !minute || !second) {
    return std::nullopt;
  }
  if (at.skip_one_of(".,")) {
    at.digits();
  }
  return LogTime::from_fields(month, day, *hour, *minute, *second);
}

/// "901 03:22:41.1" is 1 September: the last two digits are the day, and a year may come first.
std::optional<LogTime> read_glog_time(Cursor& at) {
  const auto date = at.number();
  return date && at.skip(" ") ? read_clock(at, *date / 100 % 100, *date % 100) : std::nullopt;
}

void note_time(Line& line, std::optional<LogTime> time) {
  // The outermost stamp is on every line of the file, so it alone is comparable between them.
  if (!line.time) {
    line.time = time;
  }
}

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
    line.origin.local = as_rank<LocalRank>(parse_integer(digits));
    return true;
  }
  if (line.origin.rank && !line.origin.local) {
    line.origin.local = static_cast<LocalRank>(*line.origin.rank);
    line.origin.local_spelt_rank = true;
  }
  line.origin.rank = as_rank(parse_integer(digits));
  at.skip(" ");
  return true;
}

/// " 3: " from srun --label.
bool read_task_label(Cursor& at, Line& line) {
  at.skip_spaces();
  const auto task = as_rank(at.number());
  if (!task || line.origin.task || line.origin.rank || line.origin.local || !at.skip(":") ||
      !(at.done() || at.skip(" "))) {
    return false;
  }
  line.origin.task = task;
  return true;
}

/// "2026-01-05 10:00:00,123 ", in brackets or not, with a "T" and a zone or not.
bool read_timestamp(Cursor& at, Line& line) {
  const bool bracketed = at.skip("[");
  const bool has_year = at.digits().size() == 4 && at.skip_one_of("-/");
  const auto month = has_year ? at.number() : std::nullopt;
  const auto day = month && at.skip_one_of("-/") ? at.number() : std::nullopt;
  const auto time = day && at.skip_one_of("T ") ? read_clock(at, *month, *day) : std::nullopt;
  if (!time) {
    return false;
  }
  if (!at.skip("Z") && at.skip_one_of("+-")) {
    at.take_while([](char c) { return is_digit(c) || c == ':'; });
  }
  if (bracketed && !at.skip("]")) {
    at.take_until("]", 40);
  }
  if (!at.skip(" | ")) {
    at.skip(" ");
  }
  note_time(line, time);
  return true;
}

/// "[E901 05:20:03.118859045 ProcessGroupNCCL.cpp:632] ", or before PyTorch 2.4 "[E ProcessGroupNCCL.cpp:828] ".
bool read_cpp_frame(Cursor& at, Line& line) {
  if (!at.skip("[") || !at.skip_one_of("EWIFV")) {
    return false;
  }
  const std::optional<LogTime> time = is_digit(at.peek()) ? read_glog_time(at) : std::nullopt;
  const std::string_view file = at.skip(" ") ? at.take_while(is_host_character) : "";
  if (!contains(file, ".") || !at.skip(":") || !at.number() || !at.skip("]")) {
    return false;
  }
  at.skip(" ");
  note_time(line, time);
  line.frame = Frame::torch_cpp;
  line.frame_has_time = time.has_value();
  return true;
}

/// "W1225 05:43:34.342000 19315 torch/distributed/run.py:852] ". Real glog writes C++ lines in this shape too.
bool read_python_frame(Cursor& at, Line& line) {
  const std::optional<LogTime> time = at.skip_one_of("EWIFVC") ? read_glog_time(at) : std::nullopt;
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
  if (line.frame == Frame::torch_python) {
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
  line.origin.host = clip(host, 100);
  line.origin.pid = pid;
  line.frame = Frame::nccl;
  return true;
}

using PrefixReader = bool (*)(Cursor&, Line&);

bool read_any_prefix(Cursor& at, Line& line) {
  constexpr std::array<PrefixReader, 6> readers = {read_rank_label, read_cpp_frame,    read_timestamp,
                                                   read_task_label, read_python_frame, read_nccl_frame};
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

/// Where a message begins that follows a progress bar, an unknown prefix or another process's unfinished line.
std::size_t find_next_message(std::string_view body) {
  constexpr std::size_t glog_date_length = std::string_view("W1225 05").size();
  for (std::size_t at = 1; at < body.size(); ++at) {
    if (body[at] == '[') {
      const std::string_view rest = body.substr(at);
      const bool is_label = rest.starts_with("[rank") || rest.starts_with("[default");
      if (begins_with(is_label ? read_rank_label : read_cpp_frame, rest)) {
        return at;
      }
      if (at > 2 && body[at - 1] == ' ' && is_digit(body[at - 2])) {
        std::size_t start = at - 1;
        while (start > 0 && (is_host_character(body[start - 1]) || body[start - 1] == ':')) {
          --start;
        }
        if (start > 0 && begins_with(read_nccl_frame, body.substr(start))) {
          return start;
        }
      }
    } else if (body[at] == ':' && at > glog_date_length && body[at - 3] == ' ' &&
               begins_with(read_python_frame, body.substr(at - glog_date_length))) {
      return at - glog_date_length;
    }
  }
  return body.size();
}

/// The "[rank 3]", "[RANK: 3]" or "rank=3" that an application puts near the front of its own lines.
std::optional<Rank> find_claimed_rank(std::string_view body) {
  const std::string head = lower_case(body.substr(0, 72));
  const std::size_t word = head.find("rank");
  if (word == std::string::npos) {
    return std::nullopt;
  }
  const std::string_view before = std::string_view(head).substr(0, word);
  const bool is_global = before.ends_with("global_") || before.ends_with("global ");
  if (!is_global && (before.ends_with("local ") || before.ends_with("node ") ||
                     (!before.empty() && is_host_character(before.back())))) {
    return std::nullopt;
  }
  Cursor at(std::string_view(head).substr(word + 4));
  const bool assigned = at.skip_one_of("=:");
  at.skip_spaces();
  const auto rank = as_rank(at.number());
  const bool is_label = before.ends_with('[') || assigned || (before.empty() && at.peek() == ':');
  // The library's own messages spell a rank within a group the same way.
  return is_label && !contains_any(body, {"NCCL", "monitoredBarrier"}) ? rank : std::nullopt;
}

Line peel_onto(Line line, std::string_view text) {
  Cursor at(text);
  while (line.frame == Frame::none && read_any_prefix(at, line)) {
  }
  const std::size_t end = find_next_message(at.rest());
  line.body = at.rest().substr(0, end);
  line.rest = at.rest().substr(end);
  if (line.frame == Frame::none) {
    line.origin.claimed = find_claimed_rank(line.body);
  }
  return line;
}

}  // namespace

Line peel(std::string_view text) { return peel_onto({}, text); }

Line peel_rest(const Line& line) {
  constexpr std::size_t longest_unknown_prefix = 48;
  Line next{.origin = {.local = line.origin.local, .task = line.origin.task}};
  if (line.frame == Frame::none && line.body.size() <= longest_unknown_prefix) {
    next.time = line.time;
  }
  return peel_onto(std::move(next), line.rest);
}

std::string_view strip_escapes(std::string_view text, std::string& buffer) {
  constexpr std::string_view introducer = "\x1b[";
  if (!contains(text, introducer)) {
    return text;
  }
  buffer.clear();
  Cursor at(text);
  while (const auto plain = at.take_until(introducer, text.size())) {
    buffer += *plain;
    at.take_while([](char c) { return is_digit(c) || c == ';' || c == '?'; });
    at.skip_one_of("ABCDEFGHJKSTfhlm");
  }
  return buffer += at.rest();
}

std::optional<GroupRef> find_group_prefix(std::string_view body, bool timestamped) {
  const std::size_t start = std::min(body.find("[PG "), body.find("[Rank "));
  if (start == std::string_view::npos) {
    return std::nullopt;
  }
  Cursor at(body.substr(start + 1));
  GroupRef group;
  if (at.skip("PG ID ")) {
    group.local_id = as_rank(at.number());
    at.skip(" ");
  }
  if (const bool has_guid = at.skip("PG GUID "); has_guid || at.skip("PG ")) {
    const std::string_view name = at.take_while([](char c) { return c != ' ' && c != '('; });
    at.skip(" ");
    if (at.skip("(")) {
      group.description = clip(at.take_until(") ", 200).value_or(""), 80);
    }
    if (has_guid || timestamped || !group.description.empty()) {
      group.name = clip(name, 80);
    } else {
      group.local_id = as_rank(parse_integer(name));
    }
  }
  const auto rank = at.skip("Rank ") ? as_rank<GroupRank>(at.number()) : std::nullopt;
  if (!rank || !at.skip("]")) {
    return std::nullopt;
  }
  group.rank = *rank;
  return group;
}

}  // namespace culprit
