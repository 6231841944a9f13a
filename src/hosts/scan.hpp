// What the readers of host files share.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/time.hpp"
#include "util/regex.hpp"
#include "util/text.hpp"

namespace culprit {

struct Stamp {
  LogTime time;
  std::optional<Duration> zone;
};

/// The first date and time in the text: in ISO's order with any separators or none, or as "Feb 23 16:24:18".
std::optional<Stamp> find_stamp(std::string_view text);

/// The number that a value begins with, without its fraction or unit. Nothing for "N/A".
std::optional<std::int64_t> leading_number(std::string_view value);

}  // namespace culprit
