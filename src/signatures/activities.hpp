#pragma once

#include <cstdint>
#include <string_view>

namespace culprit {

/// Work that often keeps one rank from its peers. It is only ever a hint.
enum class SideWork : std::uint8_t { none, saving, preparing };

/// What a line of the application's, or the name of a file and function, says that a rank was doing.
SideWork side_work_in(std::string_view text);

}  // namespace culprit
