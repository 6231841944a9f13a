#include "util/nearest.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "util/text.hpp"

namespace culprit {
namespace {

std::size_t count_edits(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t replaced = diagonal + (letter == to[at - 1] ? 0 : 1);
      diagonal = std::exchange(row[at], std::min({replaced, row[at] + 1, row[at - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

Nearest nearest_word(std::string_view typed, const std::vector<std::string_view>& words) {
  constexpr std::size_t shortest_part = 4;
  // "timeout" means watchdog_timeout, however many letters it lacks.
  const std::string_view word = std::ranges::min(words, {}, [&](std::string_view one) {
    const bool is_part = typed.size() >= shortest_part && contains(one, typed);
    return is_part ? 0 : count_edits(typed, one);
  });
  return {word, count_edits(typed, word)};
}

}  // namespace culprit
