// NVIDIA's Xid codes. docs/hosts.md has the table.
#pragma once

#include <optional>
#include <string_view>

#include "analysis/hardware/host_signs.hpp"

namespace culprit {

/// The sign that an Xid gives; nothing for one that follows from another fault or is routine. `verb` begins its
/// `what`: "logged Xid 79 (fell off the bus)".
std::optional<HostSign> sign_of_xid(int code, bool says_fatal, std::string_view verb);

/// The sign for the driver's recovery action. `witness` names where it was read, such as "Xid 154".
std::optional<HostSign> sign_of_recovery(RecoveryAction action, std::string_view witness);

/// The driver logs these for each process that is killed with work on its GPU.
constexpr bool is_teardown_xid(int code) { return code == 43 || code == 45; }

/// A contained error affects only the process that it names.
constexpr bool is_contained_xid(int code) { return code == 94; }

}  // namespace culprit
