// DIR/attempt_N/NODE. The nodes of a job agree on N through the file system alone.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

#include "live/run/node_identity.hpp"

namespace culprit {

struct RunFolder {
  std::filesystem::path attempt;    ///< Shared with the other nodes.
  std::filesystem::path own;        ///< New, and written by this node alone.
  std::filesystem::path snapshots;  ///< Outside the attempt's folder, since the job may recover from a stall.
};

/// The paths are absolute, since the job may change its folder. Throws std::filesystem::filesystem_error.
RunFolder claim_run_folder(const std::optional<std::filesystem::path>& given, const NodeIdentity& identity);

/// How many nodes or tasks have a folder in the attempt.
std::size_t count_started(const RunFolder& folder);

/// Records that this node or task has saved all its files. Returns how many have done so.
std::size_t mark_ended(const RunFolder& folder);

/// True for the first task of each node that asks.
bool claim_host_state(const RunFolder& folder, const NodeIdentity& identity);

}  // namespace culprit
