// nvidia-smi --query-gpu=... --format=csv, with its header, as it was printed or as a spreadsheet saved it:
//   timestamp, index, pci.bus_id, utilization.gpu [%], clocks.current.sm [MHz], clocks_event_reasons.active
#include <algorithm>
#include <charconv>

#include "hosts/csv.hpp"
#include "hosts/scan.hpp"
#include "hosts/tool_output.hpp"
#include "timeline/table_dates.hpp"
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
  std::optional<RecoveryAction> recovery;
};

/// "pci.bus_id" for "PCI.Bus Id".
std::string as_column_name(std::string_view text) {
  std::string name = lower_case(text);
  std::ranges::replace(name, ' ', '_');
  return name;
}

/// A spreadsheet may write 1410 as "1,410" or "1.410". No column that is read has three decimals.
std::optional<std::int64_t> read_whole_number(std::string_view value) {
  Cursor at(value);
  std::string digits(at.digits());
  while (!digits.empty() && at.skip_one_of(",.' ")) {
    const std::string_view group = at.digits();
    if (group.size() != 3) {
      break;
    }
    digits += group;
  }
  return parse_integer(digits);
}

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
  const std::optional<std::int64_t> number = read_whole_number(value);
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
  } else if (name == "gpu_recovery_action") {
    sample.recovery = parse_recovery_action(value);
  } else if (contains(name, "_reasons.")) {
    read_reason(name, value, sample);
  }
}

class SmiCsvReader final : public ToolReader {
 public:
  void read(const HostLine& given, HostTable& table) override {
    HostLine line = given;
    if (names_gpu_columns(line.text) && contains_any(line.text, {",", ";", "\t"})) {
      separator_ = find_separator(line.text);
      names_.clear();
      for (const std::string& name : split_row(line.text, separator_)) {
        names_.push_back(as_column_name(trim(std::string_view(name).substr(0, name.find('[')))));
      }
      return;
    }
    if (names_.empty()) {
      return;
    }
    if (const std::optional<GpuName> lost = find_lost_gpu(line.text.substr(line.text.starts_with('"') ? 1 : 0))) {
      set_date(line);
      table.add(*lost, Metric::lost, 1, line);
    } else if (const std::vector<std::string> values = split_row(line.text, separator_); is_row(values, line.text)) {
      read_row(values, line, table);
    }
  }

 private:
  /// The last cells may be empty. A row that was cut has too few separators as well.
  bool is_row(const std::vector<std::string>& values, std::string_view text) const {
    return values.size() == names_.size() ||
           (values.size() < names_.size() && std::ranges::count(text, separator_) + 1 >= std::ssize(names_));
  }

  void set_date(HostLine& line) const {
    if (last_date_) {
      line.time = last_date_->time;
      line.resolution = last_date_->resolution;
      line.date_is_ambiguous = last_date_->is_ambiguous;
    }
  }

  void read_row(const std::vector<std::string>& values, HostLine line, HostTable& table) {
    Sample sample;
    for (std::size_t column = 0; column < values.size(); ++column) {
      if (const auto date = names_[column] == "timestamp" ? read_table_date(values[column]) : std::nullopt) {
        last_date_ = date;
        set_date(line);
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
    if (sample.recovery) {
      table.add(sample.gpu, *sample.recovery, line);
    }
  }

  std::vector<std::string> names_;
  char separator_ = ',';
  std::optional<TableDate> last_date_;
};

}  // namespace

bool names_gpu_columns(std::string_view text) {
  static const Regex column(R"((?i)pci\.bus[_ ]id|clocks[_ ](?:event|throttle)[_ ]reasons\.|utilization\.gpu)");
  return column.find(text).has_value();
}

std::unique_ptr<ToolReader> make_smi_csv_reader() { return std::make_unique<SmiCsvReader>(); }

}  // namespace culprit
