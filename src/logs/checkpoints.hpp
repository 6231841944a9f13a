// Finds the lines about checkpoints, which tell how much work a failure threw away. They can come thousands of times,
// so they are picked out of the raw text and open no window for the parser.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "model/facts.hpp"

namespace culprit {

std::vector<std::string_view> checkpoint_needles();

/// The lines whose needle ends in `block`, in order. `before` is the text that leads up to the block, and `number` is
/// that of the line in which the block begins.
std::vector<CheckpointLine> find_checkpoints(std::string_view before, std::string_view block, std::uint64_t number);

/// Appends the line, and forgets the oldest once there are many.
void keep_checkpoint(const CheckpointLine& line, std::vector<CheckpointLine>& kept);

}  // namespace culprit
