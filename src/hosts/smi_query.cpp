// nvidia-smi -q. Keys repeat, so a value is known by the headings above it:
//   GPU 00000000:19:00.0
//       ECC Errors
//           Volatile
//               DRAM Uncorrectable            : 0
#include <algorithm>
#include <array>

#include "hosts/scan.hpp"
#include "hosts/tool_output.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Alert = Reading::Alert;
using Metric = Reading::Metric;

class SmiQueryReader final : public ToolReader {
 public:
  void read(const HostLine& given, HostTable& table) override {
    HostLine line = given;
    const std::size_t indent = line.text.find_first_not_of(' ');
    if (indent == 0 || indent == std::string_view::npos) {
      read_top_level(line, table);
      return;
    }
    if (!gpu_) {
      return;
    }
    line.time = time_ ? time_ : line.time;
    const std::size_t depth = std::min((indent - 1) / 4, headings_.size());
    const std::size_t colon = line.text.find(": ");
    for (std::size_t level = depth; level < headings_.size(); ++level) {
      headings_.at(level) = level == depth && colon == std::string_view::npos ? trim(line.text) : "";
    }
    if (colon != std::string_view::npos) {
      read_value(*gpu_, trim(line.text.substr(0, colon)), trim(line.text.substr(colon + 1)), line, table);
    }
  }

 private:
  void read_top_level(HostLine line, HostTable& table) {
    if (line.text.empty()) {
      return;
    }
    gpu_.reset();
    if (const auto stamp = line.text.starts_with("Timestamp ") ? find_stamp(line.text) : std::nullopt) {
      time_ = stamp->time;
      is_query_ = true;
      count_ = 0;
    } else if (const auto bus =
                   line.text.starts_with("GPU 0000") ? parse_bus_id(trim(line.text.substr(4))) : std::nullopt) {
      gpu_ = GpuName{.bus = bus, .index = is_query_ ? std::optional(count_++) : std::nullopt};
      is_idle_ = false;
      memory_errors_ = 0;
    } else if (const std::optional<GpuName> lost = find_lost_gpu(line.text); lost && (is_query_ || line.number < 3)) {
      ++count_;
      line.time = time_ ? time_ : line.time;
      table.add(*lost, Metric::lost, 1, line);
    }
  }

  void read_value(GpuName& gpu, std::string_view key, std::string_view value, const HostLine& line, HostTable& table) {
    const std::string& section = headings_[0];
    const std::optional<std::int64_t> number = leading_number(value);
    if (key == "GPU UUID") {
      gpu.uuid = clip(value, 60);
    } else if (value == "GPU is lost") {
      table.add(gpu, Metric::lost, 1, line);
    } else if (section == "Clocks Event Reasons" || section == "Clocks Throttle Reasons") {
      is_idle_ = is_idle_ || (key == "Idle" && value == "Active");
      if (!is_idle_ && key.ends_with("Slowdown") && (value == "Active" || key == "SW Thermal Slowdown")) {
        note_slowdown(gpu, value == "Active", line, table);
      }
    } else if (section == "ECC Errors" && headings_[1] == "Volatile" && number) {
      const bool is_uncorrectable = contains(key, "Uncorrectable") || (headings_[2] == "Double Bit" && key == "Total");
      // Each count is capped to avoid overflow. The exact sum does not matter.
      memory_errors_ += is_uncorrectable ? std::min<std::int64_t>(*number, 1 << 30) : 0;
      if (is_uncorrectable && (key == "DRAM Uncorrectable" || key == "Total")) {
        table.add(gpu, Metric::memory_errors, memory_errors_, line);
      }
    } else if ((key == "Reset Required" || key == "Remapping Failure Occurred") && (value == "Yes" || value == "No")) {
      table.add(gpu, key == "Reset Required" ? Alert::reset_required : Alert::failed_remap, value == "Yes", line);
    } else if (const auto action = key == "GPU Recovery Action" ? parse_recovery_action(value) : std::nullopt) {
      table.add(gpu, *action, line);
    } else if (section == "Clocks" && key == "SM" && number && !is_idle_) {
      table.add(gpu, Metric::clock, *number, line);
    } else if (key == "Process ID" && number) {
      table.add(gpu, Metric::process, *number, line);
    }
  }

  /// Several lines tell of one slowdown, and "SW Thermal Slowdown" is the last of them.
  void note_slowdown(const GpuName& gpu, bool is_active, const HostLine& line, HostTable& table) {
    if (!was_slowed_) {
      table.add(gpu, Metric::slowed, is_active ? 1 : 0, line);
    }
    was_slowed_ = !contains(line.text, "SW Thermal");
  }

  std::optional<GpuName> gpu_;
  std::array<std::string, 3> headings_;
  std::optional<LogTime> time_;
  bool is_query_ = false;
  int count_ = 0;
  bool is_idle_ = false;
  bool was_slowed_ = false;
  std::int64_t memory_errors_ = 0;
};

}  // namespace

std::unique_ptr<ToolReader> make_smi_query_reader() { return std::make_unique<SmiQueryReader>(); }

}  // namespace culprit
