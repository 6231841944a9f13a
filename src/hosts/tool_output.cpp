#include "hosts/tool_output.hpp"

#include <utility>

#include "hosts/scan.hpp"
#include "util/shape_cache.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

bool is_marked_by_a_tool(std::string_view line) {
  return names_gpu_columns(line) ||
         contains_any(line, {"=NVSMI LOG=", "the device handle for GPU", "(UUID: GPU-", "DCGM_FI_", "CA '", "/ports/",
                             "Infiniband device '", "hca_id:", "# Port counters"});
}

}  // namespace

std::optional<GpuName> find_lost_gpu(std::string_view line) {
  static const Regex shape(R"(device handle for GPU ?(?:(\d{1,2}): )?([0-9a-fA-F]{4,8}:\w\w:\w\w\.\d))");
  const auto groups = line.starts_with("Unable to determine") ? shape.find(line) : std::nullopt;
  return groups ? std::optional(GpuName{.bus = parse_bus_id((*groups)[2])}) : std::nullopt;
}

bool holds_tool_output(std::string_view head) {
  std::string buffer;
  head = with_plain_spaces(head, buffer);
  for (std::string_view rest = head; !rest.empty();) {
    if (once_per_shape<is_marked_by_a_tool>(take_line(rest))) {
      return true;
    }
  }
  // This mark holds digits, so a line's shape does not show it.
  return contains(head, "some avg10=");
}

ToolOutput::ToolOutput(std::string_view file) {
  for (const auto make :
       {make_smi_query_reader, make_smi_csv_reader, make_nvlink_reader, make_dcgm_reader, make_infiniband_reader}) {
    readers_.push_back(make());
  }
  readers_.push_back(make_pressure_reader(file));
  if (const std::optional<Stamp> stamp = find_stamp(base_name(file))) {
    time_in_name_ = stamp->time;
  }
}

void ToolOutput::feed(std::string_view bytes) {
  constexpr std::size_t longest_line = 4096;
  for (Cursor at(bytes); !at.done();) {
    const std::string_view text = at.take_while([](char c) { return c != '\n' && c != '\r'; });
    pending_ += text.substr(0, longest_line - pending_.size());
    // A spreadsheet on a Mac ends its rows in a bare return. Lines are numbered as in any log, by their line feeds.
    const char end = at.peek();
    if (at.skip_one_of("\r\n")) {
      if (!std::exchange(follows_return_, end == '\r') || !pending_.empty()) {
        read_pending(false);
      }
      lines_ += end == '\n' ? 1 : 0;
    }
  }
}

void ToolOutput::read_pending(bool is_last) {
  std::string buffer;
  const HostLine line{with_plain_spaces(pending_, buffer), lines_ + 1, time_in_name_, "", is_last};
  for (const std::unique_ptr<ToolReader>& reader : readers_) {
    reader->read(line, table_);
  }
  pending_.clear();
}

std::vector<HostFacts> ToolOutput::finish() && {
  read_pending(false);
  read_pending(true);
  return std::move(table_).finish();
}

}  // namespace culprit
