// The flight recorder's FIFOs, one for each rank. A write to one makes that rank dump, and the job goes on.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/rank.hpp"

namespace culprit {

/// Every "{prefix}{rank}.pipe", of whatever type.
std::map<Rank, std::string> find_pipes(const std::string& prefix);

/// Never blocks, follows no link, and writes to nothing but a FIFO. Returns why it could not, as "the pipe ...".
std::optional<std::string> ask_for_dump(const std::string& pipe);

}  // namespace culprit
