// The saved output of a host's tools. One file may hold that of several, or stand at the top of a job's log.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hosts/host_table.hpp"

namespace culprit {

/// Reads one tool's lines, and passes over all others. A line comes with the time in its file's name, if any.
class ToolReader {
 public:
  ToolReader() = default;
  ToolReader(const ToolReader&) = delete;
  ToolReader& operator=(const ToolReader&) = delete;
  virtual ~ToolReader() = default;

  virtual void read(const HostLine& line, HostTable& table) = 0;
};

std::unique_ptr<ToolReader> make_smi_query_reader();
std::unique_ptr<ToolReader> make_smi_csv_reader();
std::unique_ptr<ToolReader> make_nvlink_reader();
std::unique_ptr<ToolReader> make_dcgm_reader();
std::unique_ptr<ToolReader> make_infiniband_reader();
std::unique_ptr<ToolReader> make_pressure_reader(std::string_view file);

/// Whether NVIDIA's mask of throttle reasons shows a fault: a thermal, hardware or power-brake slowdown.
constexpr bool is_slowed(std::uint64_t reasons) { return (reasons & 0xE8U) != 0; }
constexpr bool is_idle(std::uint64_t reasons) { return (reasons & 0x1U) != 0; }

/// The GPU in nvidia-smi's "Unable to determine the device handle for ...".
std::optional<GpuName> find_lost_gpu(std::string_view line);

/// Whether the text has the header of nvidia-smi's CSV, in any case and with spaces for underscores.
bool names_gpu_columns(std::string_view text);

bool holds_tool_output(std::string_view head);

/// Runs every reader over a file, which may come in pieces of any size.
class ToolOutput {
 public:
  explicit ToolOutput(std::string_view file);

  void feed(std::string_view bytes);
  std::vector<HostFacts> finish() &&;

 private:
  void read_pending(bool is_last);

  std::vector<std::unique_ptr<ToolReader>> readers_;
  HostTable table_;
  std::optional<LogTime> time_in_name_;
  std::string pending_;
  std::uint64_t lines_ = 0;
  bool follows_return_ = false;
};

}  // namespace culprit
