// A scrape of dcgm-exporter, which may cover many hosts:
//   DCGM_FI_DEV_SM_CLOCK{gpu="0",UUID="GPU-...",pci_bus_id="00000000:19:00.0",Hostname="node1"} 1980
#include <array>
#include <cstdlib>

#include "hosts/scan.hpp"
#include "hosts/tool_output.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Metric = Reading::Metric;

struct Field {
  std::string_view prefix;  ///< DCGM's newer names differ only in their ends.
  Metric metric;
};

// A field's position in this list is stored in digests as `Reading::counter`, so keep the order.
constexpr std::array<Field, 11> fields = {{
    {"SM_CLOCK", Metric::clock},
    {"CLOCK_THROTTLE_REASONS", Metric::slowed},
    {"CLOCKS_EVENT_REASONS", Metric::slowed},
    {"THERMAL_VIOLATION", Metric::thermal_time},
    {"XID_ERROR", Metric::last_xid},
    {"ECC_DBE_VOL_TOTAL", Metric::memory_errors},
    {"NVLINK_CRC_FLIT_ERROR", Metric::nvlink_errors},
    {"NVLINK_CRC_DATA_ERROR", Metric::nvlink_errors},
    {"NVLINK_REPLAY_ERROR", Metric::nvlink_errors},
    {"NVLINK_RECOVERY_ERROR", Metric::nvlink_errors},
    {"ROW_REMAP_FAIL", Metric::needs_reset},
}};

std::string_view label(std::string_view labels, std::string_view name) {
  for (const char* before : {"{", ","}) {
    const std::string key = before + std::string(name) + "=\"";
    if (const std::size_t at = labels.find(key); at != std::string_view::npos) {
      const std::string_view rest = labels.substr(at + key.size());
      return rest.substr(0, rest.find('"'));
    }
  }
  return "";
}

/// Returns nothing for DCGM's "no value" sentinels: 16 numbers each from just under 2^31, from 2^47 and from just under
/// 2^63. Only a count of nanoseconds can really exceed the first two.
std::optional<std::int64_t> parse_value(std::string_view text, Metric metric) {
  constexpr double blank_integer = 0x1p31 - 16;
  constexpr double blank_real = 0x1p47;
  const double value = std::strtod(std::string(text).c_str(), nullptr);
  const auto is_from = [&](double blank) { return value >= blank && value < blank + 16; };
  const double limit = metric == Metric::thermal_time ? 0x1p62 : blank_integer;
  const bool is_real = value >= 0 && value < limit && !is_from(blank_integer) && !is_from(blank_real);
  return is_real ? std::optional(static_cast<std::int64_t>(value)) : std::nullopt;
}

class DcgmReader final : public ToolReader {
 public:
  void read(const HostLine& given, HostTable& table) override {
    static const Regex shape(R"(^DCGM_FI_DEV_(\w+)(\{.*\}) +(\d\S*)(?: +([1-3]\d{9})\d{3})?)");
    static const Regex of_one_link(R"(_L\d)");
    const auto groups = given.text.starts_with("DCGM_FI_DEV_") ? shape.find(given.text) : std::nullopt;
    if (!groups || of_one_link.find((*groups)[1])) {
      return;
    }
    const std::string_view labels = (*groups)[2];
    HostLine line = given;
    line.host = label(labels, contains(labels, "Hostname=") ? "Hostname" : "hostname");
    if (const std::optional<std::int64_t> seconds = parse_integer((*groups)[4])) {
      line.time = LogTime::from_utc(EpochTime(std::chrono::seconds(*seconds)));
    }
    GpuName gpu{.bus = parse_bus_id(label(labels, "pci_bus_id")), .uuid = clip(label(labels, "UUID"), 60)};
    if (const auto index = parse_integer(label(labels, "gpu")); index && *index >= 0 && *index < 1024) {
      gpu.index = static_cast<int>(*index);
    }
    for (int counter = 0; const Field& field : fields) {
      ++counter;
      const auto value =
          (*groups)[1].starts_with(field.prefix) ? parse_value((*groups)[3], field.metric) : std::nullopt;
      if (value && field.metric == Metric::needs_reset) {
        table.add(gpu, Reading::Alert::failed_remap, *value != 0, line);
      } else if (value && field.metric != Metric::slowed) {
        table.add(gpu, field.metric, *value, line, field.metric == Metric::clock ? 0 : counter);
      } else if (value && !is_idle(*value)) {
        table.add(gpu, Metric::slowed, is_slowed(*value) ? 1 : 0, line);
      }
    }
  }
};

}  // namespace

std::unique_ptr<ToolReader> make_dcgm_reader() { return std::make_unique<DcgmReader>(); }

}  // namespace culprit
