// The flight recorder's settings for a job that `culprit run` starts.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "culprit/live.hpp"

namespace culprit {

struct Recorder {
  Environment added;       ///< The variables to add; the user had set none of them.
  std::string dumps;       ///< The path prefix before the rank; empty for PyTorch's default.
  std::string pipes;       ///< The path prefix before "RANK.pipe"; empty if there are no pipes.
  bool own_dumps = false;  ///< Else the user chose where they go.
  bool own_pipes = false;
};

/// What `doctor` advises for any PyTorch, where the environment does not say otherwise. Dumps go to `folder`.
Recorder set_up_recorder(const Environment& environment, const std::optional<std::filesystem::path>& folder);

/// A rank that is killed leaves its pipe behind.
void remove_pipes(const Recorder& recorder);

}  // namespace culprit
