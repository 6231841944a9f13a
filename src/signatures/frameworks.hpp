// The training and serving frameworks, and what each calls the settings that advice names.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace culprit {

struct Framework {
  std::string_view name;                ///< As in logs/catalog/emitters.def, if it has a file there.
  std::vector<std::string_view> marks;  ///< Paths in its tracebacks, and words of its own lines.
  std::string_view timeout;             ///< Completes "raise the timeout with ...".
  std::string_view gpu_memory;          ///< The advice for a GPU out of memory, if it differs from the usual.
};

/// A framework that is built on another comes before it, since its setting overrides the other's.
std::span<const Framework> all_frameworks();

/// The outermost of those named; with none, plain PyTorch.
const Framework& outermost_framework(const std::vector<std::string>& names);

}  // namespace culprit
