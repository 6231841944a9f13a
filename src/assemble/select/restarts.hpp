#pragma once

#include <optional>
#include <vector>

#include "model/attributed_log.hpp"

namespace culprit {

/// Where one attempt ends in a file: after the line with this index.
struct Cut {
  std::size_t index = 0;
  std::optional<LogTime> time;
};

/// The restarts in one file. A failure alone is not one, since other nodes keep writing: something must start again.
std::vector<Cut> find_restarts(const AttributedLog& log);

}  // namespace culprit
