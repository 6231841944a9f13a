// The state and counters of InfiniBand ports, from ibstat, ibstatus, ibv_devinfo, perfquery, or `grep -r .` over
// /sys/class/infiniband.
#include "hosts/scan.hpp"
#include "hosts/tool_output.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

class InfinibandReader final : public ToolReader {
 public:
  void read(const HostLine& line, HostTable& table) override {
    static const Regex sysfs(R"(([\w.-]+)/ports/(\d+)/(state|counters/link_downed|counters/symbol_error)[:= ]+(.*))");
    static const Regex adapter(
        R"(^(?:CA '|Infiniband device '|hca_id:\s+|# Port counters: )((?:Lid )?[\w.-]+)'?(?: port (\d+))?)");
    static const Regex port(R"(^\s+[Pp]ort:?\s+(\d+):?\s*$)");
    static const Regex value(R"(^\s*([Ss]tate|LinkDownedCounter|SymbolErrorCounter):[\s.]+(.*))");
    if (const auto file = contains(line.text, "/ports/") ? sysfs.find(line.text) : std::nullopt) {
      adapter_ = (*file)[1];
      port_ = (*file)[2];
      add((*file)[3], (*file)[4], line, table);
      adapter_.clear();
    } else if (const auto named = contains_any(line.text, {"CA '", "device '", "hca_id:", "# Port"})
                                      ? adapter.find(line.text)
                                      : std::nullopt) {
      adapter_ = (*named)[1];
      port_ = (*named)[2];
    } else if (adapter_.empty()) {
      return;
    } else if (const auto numbered = port.find(line.text)) {
      port_ = (*numbered)[1];
    } else if (const auto field = value.find(line.text); field && !port_.empty()) {
      add((*field)[1], (*field)[2], line, table);
    }
  }

 private:
  void add(std::string_view name, std::string_view value, const HostLine& line, HostTable& table) const {
    const std::string device = adapter_ + "/" + port_;
    const std::string state = lower_case(value);
    if (!name.ends_with("tate")) {
      table.add(device, contains(name, "ymbol") ? Reading::Metric::symbol_errors : Reading::Metric::times_down,
                leading_number(value).value_or(-1), line);
    } else if (contains_any(state, {"active", "down", "init", "armed"})) {
      table.add(device, Reading::Metric::port_down, contains(state, "active") ? 0 : 1, line);
    }
  }

  std::string adapter_;
  std::string port_;
};

}  // namespace

std::unique_ptr<ToolReader> make_infiniband_reader() { return std::make_unique<InfinibandReader>(); }

}  // namespace culprit
