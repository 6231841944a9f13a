#pragma once

#include <string>
#include <string_view>

namespace culprit {

/// The text with "***" for each token, key and password. They are known by their shape, by the name that they are
/// given under, or by their place in a header or a URL; docs/reports.md lists which.
std::string mask_secrets(std::string_view text);

}  // namespace culprit
