// Escapes text from a log so that it cannot act as markup. Each result is printable.
#pragma once

#include <string>
#include <string_view>

namespace culprit {

/// For HTML and XML, in content and in a quoted attribute.
std::string escape_markup(std::string_view text);

/// For one line of Markdown: no emphasis, link, tag, table cell or mention.
std::string escape_markdown(std::string_view text);

/// A block of Markdown that nothing in `lines` can close. Line ends are kept.
std::string fence(std::string_view lines, std::string_view language = "text");

/// Calls `change` on each line, and keeps the line ends.
std::string by_line(std::string_view lines, std::string (*change)(std::string_view));

}  // namespace culprit
