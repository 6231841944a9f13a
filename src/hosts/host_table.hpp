#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "model/host_facts.hpp"

namespace culprit {

/// A line of a host's file.
struct HostLine {
  std::string_view text;
  std::uint64_t number = 0;
  std::optional<LogTime> time;
  std::string_view host;
  bool is_last = false;
  Duration resolution{};  ///< How much later than `time` it may have been written.
  bool date_is_ambiguous = false;
};

/// Collects one file's facts by host. Repeats are merged, so that watching for longer does not add more facts.
class HostTable {
 public:
  void note_kernel_log(std::string_view host) { entry_for(host).facts.has_kernel_log = true; }
  void add(KernelEvent event, const HostLine& line);
  void add(const GpuName& gpu, Reading::Metric metric, std::int64_t value, const HostLine& line, int counter = 0);
  void add(const GpuName& gpu, Reading::Alert alert, bool holds, const HostLine& line);
  void add(const GpuName& gpu, RecoveryAction action, const HostLine& line);
  void add(std::string_view device, Reading::Metric metric, std::int64_t value, const HostLine& line);

  std::vector<std::uint64_t> event_lines() const;

  std::vector<HostFacts> finish() &&;

 private:
  struct Entry {
    HostFacts facts;
    std::map<std::tuple<Reading::Metric, std::uint32_t, int>, std::size_t> last_reading;
  };

  Entry& entry_for(std::string_view host);
  static void add_reading(Entry& entry, Reading reading, const HostLine& line);

  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace culprit
