#pragma once

// The one parser of dates and times.

#include <optional>
#include <string_view>

#include "model/time.hpp"
#include "util/cursor.hpp"

namespace culprit {

struct Stamp {
  LogTime time;
  std::optional<Duration> zone;  ///< The UTC offset, if the timestamp states one.
};

// Each function reads a timestamp at the cursor. On failure, the cursor may have moved.

/// "2026-01-05 10:00:00,123", with a "T" and a zone or not.
std::optional<Stamp> read_iso_stamp(Cursor& at);

/// "901 03:22:41.1" is 1 September: the last two digits are the day, and a year may come first.
std::optional<LogTime> read_glog_stamp(Cursor& at);

/// "Jan  5 10:00:00", and the year if that follows.
std::optional<LogTime> read_syslog_stamp(Cursor& at);

/// "Z", "UTC", "+02:00", "+0200" or "+2".
std::optional<Duration> read_zone(Cursor& at);

/// The first stamp anywhere in the text: in ISO's order with any separators or none, or else in syslog's form.
std::optional<Stamp> find_stamp(std::string_view text);

}  // namespace culprit
