#pragma once

#include <cstdint>
#include <vector>

namespace culprit {

using Adjacency = std::vector<std::vector<std::uint32_t>>;

/// The strongly connected components of more than one node that no edge leaves. Linear, and without recursion.
std::vector<std::vector<std::uint32_t>> closed_cycles(const Adjacency& edges);

}  // namespace culprit
