#include "report/escape.hpp"

#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    const bool is_special = c == '<' || c == '>' || c == '&' || c == '"' || c == '\'';
    escaped += is_special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  // XML forbids U+FFFE and U+FFFF.
  for (const std::string_view forbidden : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) {
    for (std::size_t at = escaped.find(forbidden); at != std::string::npos; at = escaped.find(forbidden, at)) {
      escaped[at + 2] = '\xBD';
    }
  }
  return escaped;
}

std::string escape_markdown(std::string_view text) {
  const std::string plain = printable(text);
  std::string escaped;
  for (std::size_t at = 0; at < plain.size(); ++at) {
    const char c = plain[at];
    const bool is_inside_word = at > 0 && at + 1 < plain.size() && is_word(plain[at - 1]) && is_word(plain[at + 1]) &&
                                plain[at - 1] != '_' && plain[at + 1] != '_';
    if (std::string_view(R"(\`*[]<>|~&$)").find(c) != std::string_view::npos || (c == '_' && !is_inside_word) ||
        (at == 0 && (c == '#' || c == '-' || c == '+' || c == '='))) {
      escaped += '\\';
    }
    escaped += c;
    // A zero-width space keeps a mention from paging anyone, and an address from becoming a link.
    escaped += c == '@' || plain.compare(at, 3, "://") == 0 ? "&#8203;" : "";
  }
  return escaped;
}

std::string by_line(std::string_view lines, std::string (*change)(std::string_view)) {
  std::string changed;
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    changed += change(line) + '\n';
    lines.remove_prefix(std::min(lines.size(), line.size() + 1));
  }
  return changed;
}

std::string fence(std::string_view lines, std::string_view language) {
  std::string marks = "```";
  while (contains(lines, marks)) {
    marks += '`';
  }
  return fmt::format("{0}{1}\n{2}{0}\n", marks, language, by_line(lines, printable));
}

}  // namespace culprit
