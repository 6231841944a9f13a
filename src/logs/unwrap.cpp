#include "logs/unwrap.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "logs/prefix.hpp"
#include "util/cursor.hpp"
#include "util/shape_cache.hpp"

namespace culprit {
namespace {

constexpr std::size_t longest_joined_line = std::size_t{64} << 10U;

bool has_spelt_escapes(std::string_view text) {
  return contains(text, "#0") && contains_any(text, {"#033[", "#015", "#011"});
}

/// Whether the line has no escape and no carriage return, whatever its digits are.
bool needs_no_stripping(std::string_view text) {
  for (std::size_t mark = text.find('#'); mark != std::string_view::npos; mark = text.find('#', mark + 1)) {
    if (Cursor(text.substr(mark + 1)).digits().size() >= 3) {
      return false;
    }
  }
  return is_plain_ascii(text);
}

/// Removes colour codes, also as rsyslog and CloudWatch escape them. An escaped carriage return becomes a real one, and
/// a no-break space, as in text copied from a web page, becomes a plain one.
std::string_view strip_escapes(std::string_view text, std::string& buffer) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  if (!contains(text, "\x1b") && !contains(text, "\xC2") && !has_spelt_escapes(text)) {
    return text;
  }
  buffer.clear();
  Cursor at(text);
  while (!at.done()) {
    buffer += at.take_while([](char c) { return c != '\x1b' && c != '#' && c != '\xC2'; });
    if (at.skip("\x1b[") || at.skip("#033[")) {
      at.take_while([](char c) { return is_digit(c) || c == ';' || c == '?'; });
      at.skip_one_of("ABCDEFGHJKSTfhlm");
    } else if (at.skip("#015")) {
      buffer += '\r';
    } else if (at.skip("#011")) {
      buffer += '\t';
    } else if (at.skip(no_break_space)) {
      buffer += ' ';
    } else if (const char c = at.peek(); at.skip_one_of("\x1b#\xC2")) {
      buffer += c;
    }
  }
  return buffer;
}

bool begins_a_message(std::string_view text) {
  const Line line = peel(text);
  return line.frame != Frame::none || line.origin.rank || line.origin.local || line.origin.pid || line.origin.task ||
         line.body.starts_with("  ");
}

}  // namespace

std::optional<std::size_t> find_wrap_width(std::string_view head) {
  constexpr std::size_t narrowest = 40;
  constexpr std::size_t widest = 400;
  std::size_t width = 0;
  std::vector<std::string_view> from_widest;  // The rest of the head, from each of the widest lines on.
  std::string buffer;
  const auto take_row = [](std::string_view& rest) {
    const std::string_view raw = take_line(rest);
    return raw.substr(0, raw.find_last_not_of('\r') + 1);
  };
  for (std::string_view rest = head; !rest.empty();) {
    const std::string_view start = rest;
    const std::string_view raw = take_row(rest);
    if (raw.size() < width) {
      continue;
    }
    const std::string_view text = strip_escapes(raw, buffer);
    // A progress bar that was redrawn is longer than the screen.
    const std::size_t length = contains(text, "\r") || (text.size() < width) ? 0 : display_width(text);
    if (length > widest) {
      return std::nullopt;
    }
    if (length > width) {
      width = length;
      from_widest.clear();
    }
    if (length == width) {
      from_widest.push_back(start);
    }
  }
  // Lines of a fixed format have equal lengths too, but each of those is followed by a new message.
  const auto cuts_a_message = [&](std::string_view rest) {
    const std::string_view text = strip_escapes(take_row(rest), buffer);
    return contains_any(text, {".cpp:", "Error", ".py"}) && !text.ends_with("│") && !rest.empty() &&
           !begins_a_message(rest.substr(0, widest));
  };
  return width >= narrowest && from_widest.size() >= 3 && std::ranges::any_of(from_widest, cuts_a_message)
             ? std::optional(width)
             : std::nullopt;
}

void Unwrapper::read(std::string_view text, std::uint64_t number) {
  const char first = text.empty() ? ' ' : text.front();
  if ((first == '{' && read_docker(text, number)) || (is_digit(first) && read_cri(text, number))) {
    saw_container_ = true;
    return;
  }
  if (wrap_width_) {
    read_wrapped(strip_escapes(text, plain_), number);
  } else {
    emit(text, number);
  }
}

void Unwrapper::finish() {
  flush(wrapped_);
  for (Partial& record : records_) {
    flush(record);
  }
}

/// {"log":"text\n","stream":"stderr","time":"2026-01-05T10:00:00.1Z"}
bool Unwrapper::read_docker(std::string_view text, std::uint64_t number) {
  if (!text.starts_with("{\"") || !contains(text, "\"log\":")) {
    return false;
  }
  const auto is_shallow = [](int depth, nlohmann::json::parse_event_t, const nlohmann::json&) { return depth < 2; };
  const nlohmann::json record = nlohmann::json::parse(text, is_shallow, false);
  const auto field = [&](const char* key) {
    const auto found = record.find(key);
    return found != record.end() && found->is_string() ? std::string_view(found->get_ref<const std::string&>()) : "";
  };
  if (!record.is_object() || !record.contains("log")) {
    return false;
  }
  const std::string_view line = field("log");
  // Other collectors write the same shape, without the line end and without "stream".
  const bool is_whole = line.ends_with('\n') || field("stream").empty();
  read_record(field("time"), field("stream") == "stderr", line.substr(0, line.find_last_not_of('\n') + 1), is_whole,
              number);
  return true;
}

/// 2026-01-05T10:00:00.1Z stderr F text
bool Unwrapper::read_cri(std::string_view text, std::uint64_t number) {
  Cursor at(text);
  const auto stamp = at.take_until(" std", 40);
  const bool is_error = at.skip("err ");
  const bool is_whole = (is_error || at.skip("out ")) && at.peek() == 'F';
  if (!stamp || contains(*stamp, " ") || !at.skip_one_of("FP") || !(at.done() || at.skip(" "))) {
    return false;
  }
  read_record(*stamp, is_error, at.rest(), is_whole, number);
  return true;
}

void Unwrapper::read_record(std::string_view stamp, bool is_error, std::string_view text, bool is_whole,
                            std::uint64_t number) {
  Partial& record = records_.at(is_error ? 1 : 0);
  if (record.text.empty()) {
    record = {stamp.empty() ? "" : std::string(stamp) + " ", number};
  }
  record.text += text;
  if (is_whole || record.text.size() > longest_joined_line) {
    flush(record);
  }
}

void Unwrapper::read_wrapped(std::string_view text, std::uint64_t number) {
  if (!wrapped_.text.empty() && begins_a_message(text)) {
    flush(wrapped_);
  }
  wrapped_.number = wrapped_.text.empty() ? number : wrapped_.number;
  wrapped_.text += text;
  if (display_width(text) != wrap_width_ || wrapped_.text.size() > longest_joined_line) {
    flush(wrapped_);
  }
}

void Unwrapper::flush(Partial& partial) {
  emit(partial.text, partial.number);
  partial.text.clear();
}

void Unwrapper::emit(std::string_view text, std::uint64_t number) {
  if (text.empty()) {
    return;
  }
  const CurrentLine current(text);
  if (once_per_shape<needs_no_stripping>(text)) {
    handle_(text, number);
    return;
  }
  std::string buffer;
  for (text = strip_escapes(text, buffer); !text.empty();) {
    const std::size_t end = std::min(text.find('\r'), text.size());
    const CurrentLine piece(text.substr(0, end));
    handle_(text.substr(0, end), number);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

}  // namespace culprit
