#include "report/step_times.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {

std::vector<TableRow> table_of_step_times(const Diagnosis& diagnosis, std::size_t most_rows) {
  constexpr std::size_t most_ranks_listed = 16;
  constexpr double stands_out = 1.1;
  const auto is_timed = [](const RankStatus& status) { return status.progress.step_seconds.has_value(); };
  const bool is_by_host = std::cmp_greater(std::ranges::count_if(diagnosis.ranks, is_timed), most_ranks_listed);
  struct Paced {
    std::vector<int> ranks;
    std::string host;
    double seconds = 0;  ///< Of the slowest of them.
  };
  std::map<std::pair<std::string, int>, Paced> by_place;
  for (const RankStatus& status : diagnosis.ranks) {
    if (const std::optional<double> seconds = status.progress.step_seconds) {
      Paced& paced = by_place[{status.host.value_or(""), is_by_host && status.host ? 0 : status.rank}];
      paced.ranks.push_back(status.rank);
      paced.host = status.host.value_or("");
      paced.seconds = std::max(paced.seconds, *seconds);
    }
  }
  std::vector<Paced> places;
  places.reserve(by_place.size());
  for (auto& [place, paced] : by_place) {
    places.push_back(std::move(paced));
  }
  std::ranges::stable_sort(places, std::greater(), &Paced::seconds);
  const double median = places.size() < 2 ? 0 : places[places.size() / 2].seconds;
  if (median <= 0 || most_rows == 0 ||
      (diagnosis.failure != Failure::none && places.front().seconds < stands_out * median)) {
    return {};
  }
  std::vector<TableRow> rows;
  for (std::size_t index = 0; index < std::min(most_rows, places.size()); ++index) {
    const Paced& paced = places[index];
    rows.push_back(
        {{name_ranks(paced.ranks) + (paced.host.empty() ? "" : " on " + paced.host),
          fmt::format("{:.3f} s", paced.seconds), fmt::format("{:.2f} times the median", paced.seconds / median)}});
  }
  if (places.size() > most_rows) {
    rows.push_back({{fmt::format("and {} more, down to {:.3f} s", places.size() - most_rows, places.back().seconds)},
                    Style::faint});
  }
  return rows;
}

}  // namespace culprit
