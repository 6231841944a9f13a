#include "hosts/csv.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace culprit {
namespace {

/// A spreadsheet that expects another separator holds each row in its first cell, and saves it so.
std::string_view out_of_single_cell(std::string_view row) {
  row = row.substr(0, row.find_last_not_of(",;\t ") + 1);
  const bool is_one_quoted_cell = row.size() > 2 && row.front() == '"' && row.find('"', 1) == row.size() - 1;
  return is_one_quoted_cell ? row.substr(1, row.size() - 2) : row;
}

}  // namespace

char find_separator(std::string_view header) {
  header = out_of_single_cell(header);
  return std::ranges::max({',', ';', '\t'}, {}, [&](char c) { return std::ranges::count(header, c); });
}

std::vector<std::string> split_row(std::string_view row, char separator) {
  std::vector<std::string> cells(1);
  bool is_quoted = false;
  for (const char c : out_of_single_cell(row)) {
    if (c == '"') {
      is_quoted = !is_quoted;
    } else if (c == separator && !is_quoted) {
      cells.emplace_back();
    } else {
      cells.back() += c;
    }
  }
  for (std::string& cell : cells) {
    cell = std::string(trim(cell));
  }
  while (!cells.empty() && cells.back().empty()) {
    cells.pop_back();
  }
  return cells;
}

}  // namespace culprit
