#include "util/ranges.hpp"

#include "util/format.hpp"

namespace culprit {

std::string fold_numbers(std::span<const int> sorted, std::size_t width) {
  std::string text;
  for (std::size_t first = 0; first < sorted.size();) {
    std::size_t last = first;
    while (last + 1 < sorted.size() && sorted[last + 1] == sorted[last] + 1) {
      ++last;
    }
    const std::string run =
        last == first ? fmt::format("{}", sorted[first]) : fmt::format("{}-{}", sorted[first], sorted[last]);
    if (!text.empty()) {
      if (text.size() + 1 + run.size() > width) {
        return text + ",...";
      }
      text += ',';
    }
    text += run;
    first = last + 1;
  }
  return text;
}

std::string name_ranks(std::span<const int> sorted) {
  const std::string list = fold_numbers(sorted, 28);
  if (list.ends_with("...")) {
    return fmt::format("ranks {} ({} ranks)", list, sorted.size());
  }
  return fmt::format("{} {}", sorted.size() == 1 ? "rank" : "ranks", list);
}

}  // namespace culprit
