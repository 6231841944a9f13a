// Dates as a spreadsheet writes them, which depends on the country that it is set to.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/facts.hpp"

namespace culprit {

struct TableDate {
  LogTime time;
  Duration resolution{};      ///< Nearly a minute where the seconds were left out.
  bool is_ambiguous = false;  ///< It is 01/05 or the like, and was read with the month first.
};

/// "2026/01/05 10:00:00.1", "1/5/2026 10:00 AM", "05.01.26 10:00", "5-Jan-2026 10:00", or days since 1900.
std::optional<TableDate> read_table_date(std::string_view cell);

/// For each ambiguous date, picks the order of day and month that puts it nearer to the job. The two readings are 27
/// days or more apart. Call after settle_years().
void settle_day_order(std::vector<FileFacts>& files);

}  // namespace culprit
