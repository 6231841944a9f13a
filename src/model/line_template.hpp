// A line's template is its words without those that hold a number or a path.
#pragma once

#include <optional>
#include <string_view>

#include "model/facts.hpp"

namespace culprit {

/// Nothing if no word remains. Digests store these ids, so the hash must never change.
std::optional<TemplateId> template_of(std::string_view text);

/// The longest stretch of the text that every line of its template holds.
std::string_view fixed_part_of(std::string_view text);

}  // namespace culprit
