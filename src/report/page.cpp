#include "report/page.hpp"

#include <algorithm>
#include <ostream>

#include "util/text.hpp"

namespace culprit {
namespace {

std::string_view escape_for(Style style) {
  switch (style) {
    case Style::bold:
      return "\x1b[1m";
    case Style::alert:
      return "\x1b[1;31m";
    case Style::faint:
      return "\x1b[2m";
    case Style::plain:
      break;
  }
  return "";
}

/// Breaks at spaces. A word that is longer than a line is broken between two characters.
std::vector<std::string_view> wrap(std::string_view text, std::size_t room) {
  std::vector<std::string_view> lines;
  while (text.size() > room && display_width(text.substr(0, 4 * room)) > room) {
    const std::size_t space = text.rfind(' ', room);
    const bool has_space = space != std::string_view::npos && space > 0;
    std::size_t end = has_space ? space : room;
    while (end > 1 && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80U) {
      --end;
    }
    lines.push_back(text.substr(0, end));
    text.remove_prefix(end + (has_space ? 1 : 0));
  }
  lines.push_back(text);
  return lines;
}

}  // namespace

void Page::blank() { out_ << '\n'; }

void Page::line(std::string_view text, Style style) {
  const bool styled = color_ && style != Style::plain;
  out_ << (styled ? escape_for(style) : "") << printable(text) << (styled ? "\x1b[0m\n" : "\n");
}

void Page::headline(std::string_view text) {
  std::string shown(text);
  // The first line should stand alone, so a long one loses its asides. Parentheses in a quoted message are kept.
  while (shown.size() > width) {
    const std::size_t start =
        shown.rfind(" (", std::min({shown.find(" raised "), shown.find("Error"), shown.find('"')}));
    const std::size_t end = shown.find(')', start);
    if (end == std::string::npos) {
      break;
    }
    shown.erase(start, end + 1 - start);
  }
  for (const std::string_view part : wrap(shown.size() <= width ? std::string_view(shown) : text, width)) {
    line(part, Style::bold);
  }
}

void Page::paragraph(std::string_view lead, std::string_view text) {
  std::string margin(lead);
  for (const std::string_view part : wrap(text, width - lead.size())) {
    line(margin + std::string(part));
    margin.assign(lead.size(), ' ');
  }
}

void Page::table(const std::vector<TableRow>& rows) {
  constexpr std::size_t gap = 2;
  constexpr std::size_t narrowest_last_column = 30;
  std::vector<std::size_t> widths;
  for (const TableRow& row : rows) {
    widths.resize(std::max(widths.size(), row.cells.size()));
    for (std::size_t i = 0; i + 1 < row.cells.size(); ++i) {
      widths[i] = std::max(widths[i], display_width(row.cells[i]));
    }
  }
  for (const TableRow& row : rows) {
    std::string text(gap, ' ');
    for (std::size_t i = 0; i + 1 < row.cells.size(); ++i) {
      text += row.cells[i] + std::string(widths[i] + gap - display_width(row.cells[i]), ' ');
    }
    const std::size_t margin = display_width(text);
    for (const std::string_view part :
         wrap(row.cells.back(), std::max(narrowest_last_column, width - std::min(width, margin)))) {
      text += part;
      line(text.substr(0, text.find_last_not_of(' ') + 1), row.style);
      text.assign(margin, ' ');
    }
  }
}

}  // namespace culprit
