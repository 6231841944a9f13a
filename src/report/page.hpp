#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace culprit {

enum class Style : std::uint8_t { plain, bold, alert, faint };

struct TableRow {
  std::vector<std::string> cells;
  Style style = Style::plain;
};

/// Lays text out for a terminal. Everything passes through printable(), so no log can inject escape codes.
class Page {
 public:
  static constexpr std::size_t width = 120;

  Page(std::ostream& out, bool color) : out_(out), color_(color) {}

  void blank();

  /// One line, however long.
  void line(std::string_view text, Style style = Style::plain);

  /// In bold. If it is too long, parenthesised asides are dropped when that makes it fit one line; else it is wrapped.
  void headline(std::string_view text);

  /// Wrapped to the page, with later lines indented as far as `lead` is long.
  void paragraph(std::string_view lead, std::string_view text);

  /// Columns as wide as their widest cell, indented. The last is wrapped.
  void table(const std::vector<TableRow>& rows);

 private:
  std::ostream& out_;
  bool color_;
};

}  // namespace culprit
