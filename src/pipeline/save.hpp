// Checks that keep a mistyped argument from overwriting a log. Each function throws InputError.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace culprit {

/// A digest may overwrite only another digest, and never one of the inputs.
void check_digest_output(const std::filesystem::path& output, const std::vector<std::filesystem::path>& inputs);

void save(const std::filesystem::path& output, std::string_view bytes);

}  // namespace culprit
