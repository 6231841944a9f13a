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

}  // namespace

void Page::blank() { out_ << '\n'; }

void Page::line(std::string_view text, Style style) {
  const bool styled = color_ && style != Style::plain;
  out_ << (styled ? escape_for(style) : "") << printable(text) << (styled ? "\x1b[0m\n" : "\n");
}

void Page::headline(std::string_view text) {
  std::string shown(text);
  for (std::size_t end = shown.rfind(')'); shown.size() > width && end != std::string::npos; end = shown.rfind(')')) {
    const std::size_t start = shown.rfind(" (", end);
    if (start == std::string::npos) {
      break;
    }
    shown.erase(start, end + 1 - start);
  }
  line(shown.size() <= width ? shown : text, Style::bold);
}

void Page::paragraph(std::string_view lead, std::string_view text) {
  const std::size_t room = width - lead.size();
  std::string margin(lead);
  while (text.size() > room) {
    std::size_t end = text.rfind(' ', room);
    end = end == std::string_view::npos || end == 0 ? text.find(' ', room) : end;
    if (end == std::string_view::npos) {
      break;
    }
    line(margin + std::string(text.substr(0, end)));
    text.remove_prefix(end + 1);
    margin.assign(lead.size(), ' ');
  }
  line(margin + std::string(text));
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
    text += clip(row.cells.back(), std::max(narrowest_last_column, width - std::min(width, display_width(text))));
    line(text.substr(0, text.find_last_not_of(' ') + 1), row.style);
  }
}

}  // namespace culprit
