// A slip in the arguments must not cost the user a log. Each function throws InputError.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace culprit {

/// A digest may replace only a digest, and none that is an input.
void check_digest_output(const std::filesystem::path& output, const std::vector<std::filesystem::path>& inputs);

void save(const std::filesystem::path& output, std::string_view bytes);

}  // namespace culprit
