// What the readers of host files share.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "timeline/stamp.hpp"
#include "util/cursor.hpp"
#include "util/regex.hpp"
#include "util/text.hpp"

namespace culprit {

/// The number that a value begins with, without its fraction or unit. Nothing for "N/A".
inline std::optional<std::int64_t> leading_number(std::string_view value) { return Cursor(trim(value)).number(); }

}  // namespace culprit
