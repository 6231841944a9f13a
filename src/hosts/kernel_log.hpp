#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "hosts/host_table.hpp"

namespace culprit {

/// Picks the kernel's lines out of any log: dmesg in each of its forms, the journal, syslog, or a paste.
class KernelLogReader {
 public:
  /// A line that tells of an event holds one of these.
  static std::vector<std::string_view> needles();

  /// Whether the line tells of an event of the kernel's.
  bool read(std::string_view text, std::uint64_t number);

  /// The lines of the events that are kept.
  std::vector<std::uint64_t> lines() const { return table_.event_lines(); }

  std::vector<HostFacts> finish() &&;

 private:
  HostTable table_;
  std::optional<EpochTime> booted_;
  std::optional<Duration> zone_;
};

}  // namespace culprit
