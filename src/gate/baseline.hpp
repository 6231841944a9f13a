// The failures that a gate lets pass. docs/gate.md has the format.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "culprit/gate.hpp"

namespace culprit {

struct BaselineEntry {
  std::string fingerprint;
  // Only where the fingerprint is too vague to stand alone.
  std::optional<std::string> job;
  std::optional<std::string> noticed_at;
  std::vector<int> ranks;
  std::optional<std::uint64_t> bytes;  ///< Stands in for the time, where the files give none.
  int exit_code = 0;

  auto operator<=>(const BaselineEntry&) const = default;
};

/// Throws InputError, which names `file`.
std::vector<BaselineEntry> parse_baseline(std::string_view text, std::string_view file);

bool excuses(const BaselineEntry& entry, const std::string& job, const GateFailure& failure);

}  // namespace culprit
