// From cause and confidence to what a restart script does. docs/actions.md holds this table, and a test compares them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "culprit/diagnosis.hpp"

namespace culprit {

/// What the evidence adds to the cause.
enum class FaultSource : std::uint8_t {
  any,
  hardware,   ///< A fatal Xid or SXid, an ECC or NVLink error, or a link that stayed down.
  code,       ///< A device-side assert, a segfault, or work that rank 0 does alone.
  transient,  ///< A NaN on one rank, or an error of storage or the network.
  host,       ///< The host's kernel logged a hung task or storage that did not answer.
};

enum class HostFate : std::uint8_t { keep, exclude, drain };

struct ActionRow {
  Cause cause = Cause::unknown;
  FaultSource fault_source = FaultSource::any;
  Action action = Action::none;
  Retry retry = Retry::unknown;
  HostFate hosts = HostFate::keep;
};

/// The first row that fits decides.
std::span<const ActionRow> action_table();

struct Situation {
  Failure failure = Failure::none;
  Cause cause = Cause::none;
  Confidence confidence = Confidence::low;
  FaultSource fault_source = FaultSource::any;
  std::vector<HostOrder> blamed;  ///< A host that is a pod or a container has an empty `node`.
  std::vector<HostOrder> leads;   ///< Hosts that look bad, but are not proved to be.
  std::size_t host_count = 0;
  bool is_of_network = false;  ///< What failed is a network link, and no part of the GPUs' own fabric.
  bool is_on_one_host = false;
  bool may_hide_failure = false;  ///< Nothing was found, but a file is damaged.
};

/// Whether so many hosts are bad that they probably share a faulty switch, power feed or driver: three or more, or two
/// in a job of fewer than four.
bool are_many(const std::vector<HostOrder>& bad_hosts, std::size_t host_count);

Plan decide(const Situation& situation);

}  // namespace culprit
