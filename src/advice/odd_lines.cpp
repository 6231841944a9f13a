#include <algorithm>
#include <set>

#include "advice/leads.hpp"
#include "rules/common/wording.hpp"
#include "signatures/activities.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {

std::vector<FoundLead> find_odd_lines(const Job& job, const Diagnosis& diagnosis) {
  constexpr std::size_t most_lines = 5;
  // A shorter line is usually a fragment of another.
  constexpr std::size_t shortest_line = 20;
  std::vector<Rank> named = ranks_in(diagnosis.culprits.empty() ? diagnosis.suspects : diagnosis.culprits);
  sort_unique(named);
  struct OddLine {
    const Remark* remark;
    bool is_trouble;
    bool is_of_named;
  };
  std::vector<OddLine> odd;
  for (const Remark& remark : job.remarks) {
    if (!remark.is_odd || remark.source.text.size() < shortest_line) {
      continue;
    }
    const OddLine line{
        &remark, sounds_like_trouble(remark.source.text.str()),
        std::ranges::any_of(remark.ranks, [&](Rank rank) { return std::ranges::binary_search(named, rank); })};
    // Rank 0 prints much that no other rank does, so its lines count only if they sound like trouble. If there is a
    // culprit, only its own such lines count.
    const bool is_of_rank_0 = remark.ranks.empty() || remark.ranks.front() == 0;
    if (diagnosis.culprits.empty() ? line.is_trouble || !is_of_rank_0 : line.is_trouble && line.is_of_named) {
      odd.push_back(line);
    }
  }
  std::ranges::stable_sort(odd, std::greater(), [](const OddLine& line) {
    return std::tuple(line.is_trouble, line.is_of_named, line.remark->follows_last_step, line.remark->source.line);
  });
  std::vector<FoundLead> leads;
  std::set<TemplateId> told;
  for (const OddLine& line : odd) {
    const Remark& remark = *line.remark;
    if (leads.size() == most_lines || !told.insert(remark.id).second) {
      continue;
    }
    std::vector<Rank> ranks;
    for (const OddLine& other : odd) {
      append(ranks, other.remark->id == remark.id ? other.remark->ranks : std::vector<Rank>());
    }
    sort_unique(ranks);
    const std::string printer = ranks.size() == 1 ? who(job, ranks) : fmt::format("host {}", remark.host);
    leads.push_back({Lead::Kind::odd_line,
                     fmt::format("Only {} printed a line like this.", printer),
                     std::move(ranks),
                     {remark.source}});
    if (leads.size() == 1 && line.is_trouble && diagnosis.culprits.empty()) {
      leads.back().step =
          fmt::format("Start with {}: read its log around the odd line, and its kernel log (dmesg -T).", printer);
    }
  }
  return leads;
}

}  // namespace culprit
