#pragma once

#include <filesystem>
#include <string_view>
#include <system_error>

namespace culprit {

/// Writes atomically: a reader sees the old file or all of the new one, even if the node dies meanwhile. "-" is
/// standard output. Anything but a regular file is written in place. A file that is replaced keeps its mode.
std::error_code write_whole_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace culprit
