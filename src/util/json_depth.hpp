#pragma once

#include <cstddef>
#include <string_view>

namespace culprit {

/// Whether brackets nest no deeper than any real document's do. The JSON library's own way to limit the depth, a
/// callback, takes time quadratic in the length of a list.
bool is_shallow_json(std::string_view text);

}  // namespace culprit
