#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace culprit {

template <typename T>
void sort_unique(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

template <typename T>
void append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

template <typename T, typename Predicate>
std::vector<T> filtered(const std::vector<T>& values, Predicate keep) {
  std::vector<T> kept;
  for (const T& value : values) {
    if (keep(value)) {
      kept.push_back(value);
    }
  }
  return kept;
}

/// Sorted numbers as "0-4,6-7". Past `width` characters the list ends in ",...".
std::string fold_numbers(std::span<const int> sorted, std::size_t width = 40);

/// "rank 5", "ranks 0-4,6-7", or "ranks 0,8,16,... (128 ranks)".
std::string name_ranks(std::span<const int> sorted);

}  // namespace culprit
