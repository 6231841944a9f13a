// nvidia-smi nvlink -e. A GPU's counters are summed, and cited by the largest:
//   GPU 0: NVIDIA A100-SXM4-80GB (UUID: GPU-5023c775-...)
//        Link 3: CRC Errors: 1873
#include <algorithm>

#include "hosts/scan.hpp"
#include "hosts/tool_output.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

class NvlinkReader final : public ToolReader {
 public:
  void read(const HostLine& line, HostTable& table) override {
    static const Regex heading(R"(^GPU (\d{1,3}): .*\(UUID: (\S{1,60})\))");
    static const Regex counter(R"(^\s*Link \d+: [^:]*(?:[Ee]rror|[Rr]ecovery)[^:]*: +(\d{1,15})\s*$)");
    if (const auto groups = gpu_ && contains(line.text, "Link ") ? counter.find(line.text) : std::nullopt) {
      constexpr std::int64_t saturated = std::int64_t{1} << 60U;
      const std::int64_t count = parse_integer((*groups)[1]).value_or(0);
      sum_ = std::min(saturated, sum_.value_or(0) + count);
      if (count >= largest_) {
        largest_ = count;
        cited_text_ = line.text;
        cited_line_ = line.number;
      }
      return;
    }
    const auto groups = line.text.starts_with("GPU ") ? heading.find(line.text) : std::nullopt;
    if (gpu_ && (line.is_last || groups)) {
      if (sum_) {
        table.add(*gpu_, Reading::Metric::nvlink_errors, *sum_, {cited_text_, cited_line_, line.time});
      }
      gpu_.reset();
    }
    if (groups) {
      gpu_ = GpuName{.index = static_cast<int>(parse_integer((*groups)[1]).value_or(0)),
                     .uuid = std::string((*groups)[2])};
      sum_.reset();
      largest_ = 0;
    }
  }

 private:
  std::optional<GpuName> gpu_;
  std::optional<std::int64_t> sum_;
  std::int64_t largest_ = 0;
  std::string cited_text_;
  std::uint64_t cited_line_ = 0;
};

}  // namespace

std::unique_ptr<ToolReader> make_nvlink_reader() { return std::make_unique<NvlinkReader>(); }

}  // namespace culprit
