// The page's drawings, as inline SVG. Each is empty where the diagnosis has nothing to draw.
#pragma once

#include <string>

#include "culprit/diagnosis.hpp"

namespace culprit {

constexpr int figure_width = 1040;

std::string draw_rank_map(const Diagnosis& diagnosis);
std::string draw_chain(const Diagnosis& diagnosis);
std::string draw_timeline(const Diagnosis& diagnosis);

/// `label` is what a screen reader says of it.
std::string wrap_svg(int height, std::string_view label, std::string_view body);

}  // namespace culprit
