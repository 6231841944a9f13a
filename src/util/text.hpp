#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace culprit {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_word(char c) { return is_letter(c) || is_digit(c) || c == '_'; }
constexpr bool is_host_character(char c) { return is_word(c) || c == '-' || c == '.'; }

/// Like string_view::find, but several times as fast, as it does not stop at every occurrence of the first letter.
std::size_t find_text(std::string_view text, std::string_view part);

inline bool contains(std::string_view text, std::string_view part) {
  return find_text(text, part) != std::string_view::npos;
}

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts);

/// Several times as fast as std::count.
std::uint32_t count_byte(std::string_view text, char byte);

inline std::uint32_t count_line_ends(std::string_view text) { return count_byte(text, '\n'); }

/// Whether every byte is a printable ASCII character or a space.
bool is_plain_ascii(std::string_view text);

/// The whole of `text` as a decimal number; nothing if it is not one, or does not fit.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// Removes the first line from `rest`, and returns it without its line feed.
inline std::string_view take_line(std::string_view& rest) {
  const std::string_view line = rest.substr(0, rest.find('\n'));
  rest = rest.substr(line.size() < rest.size() ? line.size() + 1 : line.size());
  return line;
}

inline std::optional<std::string> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional<std::string>(text);
}

std::string_view trim(std::string_view text);

/// Replaces each no-break space, as in text copied from a web page, with a plain one. If there was any, the result
/// points into `buffer`.
std::string_view with_plain_spaces(std::string_view text, std::string& buffer);

std::string lower_case(std::string_view text);
std::string capitalised(std::string text);

/// "watchdog timeout" for "watchdog_timeout".
std::string spaced(std::string_view word);

/// The trimmed parts between runs of the separators.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// What follows the last slash.
std::string_view base_name(std::string_view path);

/// NCCL cuts a host's domain off, and other programs do not. An address stays whole.
std::string_view without_domain(std::string_view host);

/// The digits that end a name, before any extension: "5" for "trace_node02_5.json".
std::optional<std::string_view> trailing_number(std::string_view name);

/// At most `limit` bytes, cut between characters; a cut ends in "...".
std::string clip(std::string_view text, std::size_t limit);

/// Valid UTF-8 that is safe for a terminal: bad bytes, control characters and direction marks become U+FFFD.
std::string printable(std::string_view text);

/// How many columns printable(text) takes in a terminal.
std::size_t display_width(std::string_view text);

/// "1 log", "2 logs".
std::string counted(std::size_t count, std::string_view noun);

}  // namespace culprit
