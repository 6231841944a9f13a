// The rows of a table, as a tool prints them or a spreadsheet saves them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace culprit {

/// The comma, semicolon or tab that a header uses.
char find_separator(std::string_view header);

/// The cells, without their quotes and the spaces around them, and without the empty ones at the end.
std::vector<std::string> split_row(std::string_view row, char separator);

}  // namespace culprit
