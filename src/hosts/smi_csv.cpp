// nvidia-smi --query-gpu=... --format=csv, with its header:
//   timestamp, index, pci.bus_id, utilization.gpu [%], clocks.current.sm [MHz], clocks_event_reasons.active
#include <charconv>

#include "hosts/scan.hpp"
#include "hosts/tool_output.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Metric = Reading::Metric;

/// One row's values.
struct Sample {
  GpuName gpu;
  std::optional<bool> slowed;
  bool idle = false;
  bool lost = false;
  std::optional<std::int64_t> clock;
  std::optional<std::int64_t> memory_errors;
};

void read_reason(std::string_view name, std::string_view value, Sample& sample) {
  std::uint64_t mask = 0;
  if (name.ends_with(".active") && value.starts_with("0x") &&
      std::from_chars(value.data() + 2, value.data() + value.size(), mask, 16).ec == std::errc()) {
    sample.slowed = sample.slowed == true || is_slowed(mask);
    sample.idle = sample.idle || is_idle(mask);
  } else if (name.ends_with("slowdown") && value.ends_with("Active")) {
    sample.slowed = sample.slowed == true || value == "Active";
  }
}

void read_field(std::string_view name, std::string_view value, Sample& sample) {
  constexpr std::int64_t least_use = 10;
  const std::optional<std::int64_t> number = leading_number(value);
  sample.lost = sample.lost || contains(value, "GPU is lost");
  if (name == "index" && number && *number < 1024) {
    sample.gpu.index = static_cast<int>(*number);
  } else if (name == "pci.bus_id" || name == "gpu_bus_id") {
    sample.gpu.bus = parse_bus_id(value);
  } else if (name == "uuid" || name == "gpu_uuid") {
    sample.gpu.uuid = clip(value, 60);
  } else if (name == "utilization.gpu") {
    sample.idle = sample.idle || (number && *number < least_use);
  } else if (name == "clocks.sm" || name == "clocks.current.sm") {
    sample.clock = number;
  } else if (name == "ecc.errors.uncorrected.volatile.total") {
    sample.memory_errors = number;
  } else if (contains(name, "_reasons.")) {
    read_reason(name, value, sample);
  }
}

class SmiCsvReader final : public ToolReader {
 public:
  void read(const HostLine& given, HostTable& table) override {
    HostLine line = given;
    if (contains(line.text, ",") && contains_any(line.text, {"pci.bus_id", "_reasons.", "utilization.gpu"})) {
      names_.clear();
      for (const std::string_view name : split(line.text, ",")) {
        names_.emplace_back(name.substr(0, name.find(" [")));
      }
      return;
    }
    if (names_.empty()) {
      return;
    }
    if (const std::optional<GpuName> lost = find_lost_gpu(line.text)) {
      line.time = last_time_;
      table.add(*lost, Metric::lost, 1, line);
    } else if (const std::vector<std::string_view> values = split(line.text, ","); values.size() == names_.size()) {
      read_row(values, line, table);
    }
  }

 private:
  void read_row(const std::vector<std::string_view>& values, HostLine line, HostTable& table) {
    Sample sample;
    for (std::size_t column = 0; column < names_.size(); ++column) {
      if (const auto stamp = names_[column] == "timestamp" ? find_stamp(values[column]) : std::nullopt) {
        line.time = last_time_ = stamp->time;
      }
      read_field(names_[column], values[column], sample);
    }
    if (sample.gpu == GpuName{}) {
      return;
    }
    if (sample.lost) {
      table.add(sample.gpu, Metric::lost, 1, line);
    }
    if (sample.slowed && !sample.idle) {
      table.add(sample.gpu, Metric::slowed, *sample.slowed ? 1 : 0, line);
    }
    if (sample.clock && !sample.idle) {
      table.add(sample.gpu, Metric::clock, *sample.clock, line);
    }
    if (sample.memory_errors) {
      table.add(sample.gpu, Metric::memory_errors, *sample.memory_errors, line);
    }
  }

  std::vector<std::string> names_;
  std::optional<LogTime> last_time_;
};

}  // namespace

std::unique_ptr<ToolReader> make_smi_csv_reader() { return std::make_unique<SmiCsvReader>(); }

}  // namespace culprit
