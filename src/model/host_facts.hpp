// What a host's own files say: its kernel log, and the output of its GPU and network tools.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/time.hpp"
#include "util/shared_text.hpp"
#include "util/text.hpp"

namespace culprit {

using Pid = std::int64_t;

/// A PCI address with its hex digits run together, as NCCL prints it: 0x9b000 is 0000:9b:00.0.
using BusId = std::int64_t;

/// From the kernel's "0000:9b:00", nvidia-smi's "00000000:9B:00.0" or NCCL's "9b000".
std::optional<BusId> parse_bus_id(std::string_view text);

/// "0000:9b:00".
std::string name_bus(BusId bus);

constexpr int xid_fell_off_the_bus = 79;

/// What NVIDIA's driver says that a GPU needs before it can work again.
enum class RecoveryAction : std::uint8_t { none, reset, reboot };

/// Parses the action in an Xid 154 or in nvidia-smi. "Drain P2P" clears by itself, so it is `none`. Nothing for "N/A".
std::optional<RecoveryAction> parse_recovery_action(std::string_view name);

struct KernelEvent {
  enum class Kind : std::uint8_t {
    boot,
    xid,
    switch_error,  ///< A fatal NVSwitch error.
    oom_kill,
    link_down,
    link_up,
    blocked_task,
    storage_error,
    lockup,
  };

  Kind kind = Kind::boot;
  std::optional<int> code;
  bool fatal = false;  ///< The line itself says so.
  std::optional<BusId> bus;
  std::optional<Pid> pid;
  std::string device;  ///< A network interface or adapter.
  std::optional<LogTime> time;
  std::optional<Duration> zone;    ///< The UTC offset of `time`, if the timestamp states one.
  std::optional<Duration> uptime;  ///< Plain dmesg gives nothing else.
  std::uint64_t line = 0;
  SharedText text;

  // What sort of link went down. These read the text, because digests have no field for it.
  bool tells_of_cable() const { return contains(text, "Cable"); }
  bool is_of_plain_ethernet() const { return contains(text, "NIC Link"); }

  /// The new recovery action in an Xid 154. It is also read from the text.
  std::optional<RecoveryAction> recovery() const;
};

/// Each tool names a GPU in its own way.
struct GpuName {
  std::optional<BusId> bus;
  std::optional<int> index;
  std::string uuid;

  bool operator==(const GpuName&) const = default;
};

/// One value of one device, or a run of samples that are alike.
struct Reading {
  enum class Metric : std::uint8_t {
    // Of a GPU.
    lost,
    needs_reset,    ///< 0 or 1, with an `Alert` as its counter.
    slowed,         ///< Throttled by heat or hardware slowdown while busy. A power cap is normal, and excluded.
    clock,          ///< In MHz, while it had work.
    thermal_time,   ///< In nanoseconds.
    memory_errors,  ///< Uncorrectable, since the driver was loaded.
    nvlink_errors,
    last_xid,
    process,
    // Of a network port.
    port_down,
    times_down,
    symbol_errors,
    // Of the CPU, memory or storage: the percentage of time in which some task waited for it.
    pressure,
  };

  /// The GPU states that need a reset or more. Digests store their numeric values.
  enum class Alert : std::uint8_t { reset_required, reset_action, reboot_action, failed_remap };

  Metric metric = Metric::lost;
  bool date_is_ambiguous = false;  ///< A spreadsheet's 01/05, read month first until timeline/ decides.
  std::uint32_t device = 0;        ///< Indexes `gpus` for a GPU's metric, and else `devices`.
  int counter = 0;                 ///< Tells apart the counters of one metric; only the same one may be compared.
  std::int64_t value = 0;
  std::optional<LogTime> time;
  std::optional<LogTime> until;
  int samples = 1;
  std::uint64_t line = 0;
  SharedText text;  ///< Empty for a zero.

  bool is_of_gpu() const { return metric < Metric::port_down; }
};

/// The part of one file that is about one host.
struct HostFacts {
  std::string name;  ///< Empty where the file does not say.
  bool has_kernel_log = false;
  std::vector<KernelEvent> events;
  std::vector<GpuName> gpus;
  std::vector<std::string> devices;
  std::vector<Reading> readings;
};

/// The node that a pod or container ran on.
struct Placement {
  std::string host;
  std::string node;
  bool by_kubernetes = false;  ///< If false, it comes from the user's host map.
  std::uint64_t line = 0;      ///< In the user's map.
};

}  // namespace culprit
