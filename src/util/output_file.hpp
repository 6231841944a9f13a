#pragma once

#include <filesystem>
#include <string_view>
#include <system_error>

namespace culprit {

/// A reader sees the old file or all of the new one, even if the node dies meanwhile. "-" is standard output. What is
/// no plain file is written through. A file that is replaced keeps its mode.
std::error_code write_whole_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace culprit
