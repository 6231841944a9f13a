#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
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

template <typename T, typename Projection>
auto transformed(const std::vector<T>& values, Projection project) {
  std::vector<std::remove_cvref_t<std::invoke_result_t<Projection, const T&>>> results;
  results.reserve(values.size());
  for (const T& value : values) {
    results.push_back(std::invoke(project, value));
  }
  return results;
}

/// The `rank` of each item that has one.
template <typename T>
std::vector<int> ranks_in(const std::vector<T>& items) {
  std::vector<int> ranks;
  for (const T& item : items) {
    if (const std::optional<int> rank = item.rank) {
      ranks.push_back(*rank);
    }
  }
  return ranks;
}

/// Sorted numbers as "0-4,6-7". Past `width` characters the list ends in ",...".
std::string fold_numbers(std::span<const int> sorted, std::size_t width = 40);

/// "rank 5", "ranks 0-4,6-7", or "ranks 0,8,16,... (128 ranks)".
std::string name_ranks(std::span<const int> sorted);

}  // namespace culprit
