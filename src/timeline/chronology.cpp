#include "timeline/chronology.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

namespace culprit {

std::vector<DatedLine> in_order_of_time(const std::vector<const Source*>& sources) {
  std::vector<DatedLine> lines;
  lines.reserve(sources.size());
  std::optional<LogTime> any_time;
  for (const Source* source : sources) {
    lines.push_back({lines.size(), source->time});
    any_time = any_time ? any_time : source->time;
  }
  std::ranges::stable_sort(lines, {}, [&](const DatedLine& line) {
    return std::pair(sources[line.index]->file, sources[line.index]->line);
  });
  const auto inherit = [&](auto&& in_order) {
    const DatedLine* neighbour = nullptr;
    for (DatedLine& line : in_order) {
      if (!line.time && neighbour != nullptr && sources[neighbour->index]->file == sources[line.index]->file) {
        line.time = neighbour->time;
        line.is_inferred = line.time.has_value();
      }
      neighbour = &line;
    }
  };
  inherit(std::views::reverse(lines));
  inherit(lines);
  std::ranges::stable_sort(lines, {}, [&](const DatedLine& line) {
    return std::pair(!line.time, line.time && any_time ? *line.time - *any_time : Duration::zero());
  });
  return lines;
}

}  // namespace culprit
