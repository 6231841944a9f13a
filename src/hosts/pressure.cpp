// /proc/pressure. The resource is named in front of the line, in a heading above it, or by the file:
//   /proc/pressure/cpu:some avg10=41.20 avg60=38.01 avg300=35.77 total=912837
#include <algorithm>

#include "hosts/scan.hpp"
#include "hosts/tool_output.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

class PressureReader final : public ToolReader {
 public:
  explicit PressureReader(std::string_view file) { note_resource(base_name(file)); }

  void read(const HostLine& line, HostTable& table) override {
    static const Regex shape(R"(some avg10=(\d{1,3})\S* avg60=(\d{1,3})\S* avg300=(\d{1,3}))");
    if (!contains_any(line.text, {"some avg10=", "pressure"})) {
      return;
    }
    note_resource(line.text);
    if (const auto groups = shape.find(line.text); groups && !resource_.empty()) {
      // The job may have ended minutes before the file was saved, so the longest average counts as well.
      const auto percent =
          std::max({parse_integer((*groups)[1]), parse_integer((*groups)[2]), parse_integer((*groups)[3])});
      table.add(resource_, Reading::Metric::pressure, percent.value_or(0), line);
    }
  }

 private:
  void note_resource(std::string_view text) {
    static const Regex shape(R"((?:^|[^a-z])(cpu|memory|io|irq)(?:$|[^a-z]))");
    if (const auto groups = shape.find(text)) {
      resource_ = (*groups)[1];
    }
  }

  std::string resource_;
};

}  // namespace

std::unique_ptr<ToolReader> make_pressure_reader(std::string_view file) {
  return std::make_unique<PressureReader>(file);
}

}  // namespace culprit
