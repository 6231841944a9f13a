// The drawings of a history's page, as inline SVG. Each is empty where there is nothing to draw.
#pragma once

#include <string>

#include "culprit/history.hpp"

namespace culprit {

std::string plot_cost_by_cause(const CostSummary& cost);
std::string plot_incidents_by_node(const History& history);

}  // namespace culprit
